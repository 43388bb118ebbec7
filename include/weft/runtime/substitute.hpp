// A packed form that stands in for all of a frozen tensor's memory, so that its values are held
// once.
#pragma once

#include <weft/base/ref.hpp>
#include <weft/runtime/cache_key.hpp>

namespace weft::detail {

struct substitute : counted {
  // Writes the original again.
  virtual void unpack(void* buffer) const = 0;

  cache_key key;
};

}  // namespace weft::detail
