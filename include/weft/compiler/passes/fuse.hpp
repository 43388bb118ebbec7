// Groups each heavy operation with the elementwise work before and after it. It works back from
// the results: a value joins the one group that reads it, or else starts its own and is stored.
#pragma once

#include <weft/compiler/partition.hpp>

namespace weft::detail::compiler {

class fuser {
 public:
  // Without `may_fuse`, every value has a group of its own.
  WEFT_COLD fuser(const graph& g, const readers& users, bool may_fuse)
      : g_(g), users_(users), may_fuse_(may_fuse), source_(g.size()) {
    // Where branches join, the longest goes on. A shortcut can then run early, and free its input.
    list<index_t> depth(g.size());
    for (value_id id = 0; id < g.size(); ++id) {
      value_id& source = source_[id] = g[id].is_heavy() ? id : none;
      for (const use& input : g[id].inputs) {
        depth[id] = std::max(depth[id], depth[input.of] + 1);
        const value_id other = users.next_map(input.of) == id ? source_[input.of] : none;
        if (other != none && (source == none || depth[other] >= depth[source])) source = other;
      }
    }
  }

  WEFT_COLD partition run() && {
    made_.of.resize(g_.size());
    for (value_id id = g_.size(); id-- > 0;) {
      if (!g_[id].is_input()) add(id);
    }
    std::reverse(made_.groups.begin(), made_.groups.end());
    for (value_id id = 0; id < g_.size(); ++id) {
      index_t& number = made_.of[id].group;
      if (number == none) continue;
      number = made_.groups.size() - 1 - number;
      made_.groups[number].members.push_back(id);
    }
    return std::move(made_);
  }

 private:
  using membership = partition::membership;

  // Of a group that is being filled.
  struct opening {
    value_id root;
    value_id claimed_by;  // the heavy operation whose epilogue it is to be
  };

  WEFT_COLD void add(value_id id) {
    const value& added = g_[id];
    membership place = may_fuse_ ? wanted_by(id) : membership{};
    if (place.group == none || !can_join(id, place)) place = open_group(id);
    made_.of[id] = place;
    group& joined = made_.groups[place.group];
    joined.load_on(place.part) = joined.load_on(place.part) + load_of(id, place);
    if (source_[id] != none) openings_[place.group].claimed_by = source_[id];
    if (!added.is_heavy()) return;
    joined.heavy = id;
    joined.load_on(side::prologue).operands = 1;
  }

  membership open_group(value_id root) {
    made_.groups.emplace_back().is_passive =
        g_[root].kind != node_kind::map && !g_[root].is_heavy();
    openings_.push_back({root, none});
    return {made_.groups.size() - 1, side::epilogue};
  }

  // A root is written, and any other member is no longer read from memory.
  group::load load_of(value_id id, membership place) const {
    const index_t own = openings_[place.group].root == id ? 1 : -std::ssize(users_.of(id));
    if (g_[id].kind != node_kind::map) return {0, own};
    return {g_[id].is_copy() ? 0 : 1, own + g_[id].inputs.size()};
  }

  // The one side of the one group that reads all of it as it is, if there is such.
  WEFT_COLD membership wanted_by(value_id id) const {
    membership common;
    for (const reader& each : users_.of(id)) {
      const value& by = g_[each.id];
      if (!g_.is_whole(users_.use_by(each)) || reads_directly(by.kind, each.input)) return {};
      membership place = made_.of[each.id];
      if (by.is_heavy()) place.part = side::prologue;
      if (common.group != none && (place.group != common.group || place.part != common.part)) {
        return {};
      }
      common = place;
    }
    return common;
  }

  WEFT_COLD bool can_join(value_id id, membership place) {
    const value& next = g_[id];
    group& joined = made_.groups[place.group];
    const opening& open = openings_[place.group];
    if (joined.is_passive || (next.kind != node_kind::map && !next.is_heavy())) return false;
    if (source_[id] != none) {
      const bool is_free = open.claimed_by == none || open.claimed_by == source_[id];
      if (place.part == side::prologue || !is_free || next.shape() != g_[open.root].shape()) {
        return false;
      }
    }
    if (place.part == side::prologue) {
      // Kernels follow the memory order of a prologue's operands, and a resize reads each value
      // several times.
      const bool is_reread = g_[joined.heavy].kind == node_kind::resampling;
      if (next.inputs.empty() || (is_reread && !next.code->is_cheap)) return false;
    }
    return (joined.load_on(place.part) + load_of(id, place)).fits();
  }

  const graph& g_;
  const readers& users_;
  const bool may_fuse_;
  // The heavy operation that a value is, or continues. Such a value belongs in its epilogue.
  list<value_id> source_;
  partition made_;
  list<opening> openings_;
};

}  // namespace weft::detail::compiler
