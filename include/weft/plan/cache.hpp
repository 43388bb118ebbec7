// Keeps things that are costly to derive, such as packed weights and resize tables.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/base/ints.hpp>
#include <weft/base/isa.hpp>
#include <weft/base/ref.hpp>
#include <weft/plan/bookkeeping.hpp>

namespace weft::detail {

// Everything that a derived value depends on, as words.
class cache_key {
 public:
  cache_key& add(std::initializer_list<index_t> words) {
    return append(words.begin(), std::ssize(words));
  }
  cache_key& add_list(const ints& values) {
    return add({rank_of(values)}).append(values.begin(), rank_of(values));
  }
  cache_key& add_address(const void* address) {
    return add({static_cast<index_t>(reinterpret_cast<std::intptr_t>(address))});
  }

  bool operator==(const cache_key& other) const {
    return count_ == other.count_ &&
           std::equal(words_.begin(), words_.begin() + count_, other.words_.begin());
  }

 private:
  // Keys are made for every call, so words are not pushed one by one.
  WEFT_INLINE cache_key& append(const index_t* words, index_t count) {
    if (count_ + count > words_.size()) grow(count_ + count);
    index_t* const next = words_.data() + std::exchange(count_, count_ + count);
    for (index_t i = 0; i < count; ++i) next[i] = words[i];
    return *this;
  }

  [[gnu::noinline]] void grow(index_t needed) {
    words_.resize(to_size(std::max<index_t>(2 * needed, 64)));
  }

  list<index_t> words_;
  index_t count_ = 0;
};

// Thread-safe. The least recently used value goes when there are more than `capacity`.
class cache {
 public:
  explicit cache(index_t capacity) : capacity_(capacity) {}
  ~cache() {
    if (const counted* held = companion_.load()) held->release();
  }

  // `make` returns a ref<T>. It runs unlocked, so two threads may both make an equal value.
  template <class T, class Make>
  ref<T> get(cache_key key, const Make& make) const {
    static const char type_identity = 0;
    key.add_address(&type_identity);
    if (const ref<counted> found = find(key)) return ref<T>(static_cast<T*>(found.get()));
    ref<T> made = make();
    insert(std::move(key), made);
    return made;
  }

  // One more value, always of the same type, that is found without the lock and never evicted.
  template <class T, class Make>
  T& companion(const Make& make) const {
    counted* held = companion_.load(std::memory_order_acquire);
    if (held == nullptr) {
      ref<T> made = make();
      if (companion_.compare_exchange_strong(held, made.get())) held = made.detach();
    }
    return static_cast<T&>(*held);
  }

 private:
  struct entry {
    cache_key key;
    ref<counted> value;
    index_t last_use;
  };

  ref<counted> find(const cache_key& key) const {
    const bookkeeping_lock lock;
    for (entry& candidate : entries_) {
      if (candidate.key != key) continue;
      candidate.last_use = ++clock_;
      return candidate.value;
    }
    return {};
  }

  void insert(cache_key key, ref<counted> value) const {
    // Outlives the lock: the evicted value ends up here, and releasing it takes the lock too.
    entry added{std::move(key), std::move(value), 0};
    const bookkeeping_lock lock;
    added.last_use = ++clock_;
    if (entries_.size() < capacity_) entries_.emplace_back();
    std::swap(added, *std::min_element(entries_.begin(), entries_.end(),
                                       [](auto& a, auto& b) { return a.last_use < b.last_use; }));
  }

  index_t capacity_;
  mutable index_t clock_ = 0;
  mutable list<entry> entries_;
  mutable std::atomic<counted*> companion_{nullptr};
};

}  // namespace weft::detail
