// CPU tensors to and from DLPack, without copies. Needs <dlpack/dlpack.h>, 0.6 or later.
#pragma once

#include <dlpack/dlpack.h>

#include <memory>
#include <span>

#include <weft/expr/create.hpp>

namespace weft {
namespace detail {

template <element T>
constexpr DLDataType dlpack_type() {
  constexpr int bool_code = 6;  // kDLBool, which has its name since DLPack 0.8
  constexpr int code = std::same_as<T, bool> ? bool_code
                       : floating<T>         ? kDLFloat
                       : std::is_signed_v<T> ? kDLInt
                                             : kDLUInt;
  return {code, 8 * sizeof(T), 1};
}

inline std::string dlpack_type_name(DLDataType type) {
  constexpr std::array kinds{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const std::string name = type.code < kinds.size() ? join({kinds[type.code], type.bits})
                                                    : join({"the type with code ", type.code});
  return type.lanes == 1 ? name : join({name, " in ", type.lanes, " lanes"});
}

template <class Managed, element T>
Managed* export_dlpack(const tensor<T>& source) {
  check_on_host("to_dlpack", node_of(source, "to_dlpack"));
  struct loan {
    tensor<T> keeps_alive;
    ints shape;
    ints strides;
    Managed managed;
  };
  auto* lent = new loan{source, source.shape(), source.strides(), {}};
  lent->managed.dl_tensor = {const_cast<T*>(source.data()),
                             {kDLCPU, 0},
                             source.rank(),
                             dlpack_type<T>(),
                             lent->shape.begin(),
                             lent->strides.begin(),
                             0};
  lent->managed.manager_ctx = lent;
  lent->managed.deleter = [](Managed* self) { delete static_cast<loan*>(self->manager_ctx); };
  return &lent->managed;
}

inline layout dlpack_layout(const DLTensor& given, DLDataType wanted) {
  if (given.device.device_type != kDLCPU && given.device.device_type != kDLCUDAHost) {
    fail<device_error>({"from_dlpack: got device type ", static_cast<int>(given.device.device_type),
                        ", but needs CPU memory"});
  }
  if (dlpack_type_name(given.dtype) != dlpack_type_name(wanted)) {
    fail<error>({"from_dlpack: got ", dlpack_type_name(given.dtype), ", but was asked for ",
                 dlpack_type_name(wanted)});
  }
  if (given.ndim < 0 || given.ndim > max_rank) {
    fail<shape_error>({"from_dlpack: got rank ", given.ndim, ", but needs 0 to 8"});
  }
  const ints shape = std::span(given.shape, to_size(given.ndim));
  check_shape("from_dlpack", shape);
  if (given.strides == nullptr) return row_major(shape);
  return {shape, std::span(given.strides, to_size(given.ndim))};
}

template <element T, class Managed>
tensor<T> import_dlpack(Managed* managed, bool is_read_only) {
  if (managed == nullptr) fail<error>({"from_dlpack: got a null pointer"});
  const DLTensor& given = managed->dl_tensor;
  const layout where = dlpack_layout(given, dlpack_type<T>());
  struct debt {
    Managed* owed = nullptr;
    ~debt() {
      if (owed != nullptr && owed->deleter != nullptr) owed->deleter(owed);
    }
  };
  const auto owner = std::make_shared<debt>();
  const char* first = static_cast<const char*>(given.data);
  if (first != nullptr) first += given.byte_offset;
  node_ref borrowed = make_borrowed(first, dtype_of<T>, where, is_read_only, owner);
  owner->owed = managed;  // only now, when nothing can fail any more
  return make_tensor<T>(std::move(borrowed));
}

}  // namespace detail

// The receiver calls the deleter. This form cannot say "read-only", so it refuses such a tensor.
template <class T>
DLManagedTensor* to_dlpack(const tensor<T>& source) {
  detail::check_writable("to_dlpack", detail::node_of(source, "to_dlpack"));
  return detail::export_dlpack<DLManagedTensor>(source);
}

// Calls the deleter when the last view is gone. If this throws, `managed` is still the caller's.
template <detail::element T>
tensor<T> from_dlpack(DLManagedTensor* managed) {
  return detail::import_dlpack<T>(managed, false);
}

#ifdef DLPACK_MAJOR_VERSION

template <class T>
DLManagedTensorVersioned* to_dlpack_versioned(const tensor<T>& source) {
  auto* managed = detail::export_dlpack<DLManagedTensorVersioned>(source);
  managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  if (detail::read_only_because(detail::node_of(source, "to_dlpack")) != nullptr) {
    managed->flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  }
  return managed;
}

template <detail::element T>
tensor<T> from_dlpack(DLManagedTensorVersioned* managed) {
  if (managed != nullptr && managed->version.major != DLPACK_MAJOR_VERSION) {
    detail::fail<error>({"from_dlpack: got version ", managed->version.major, ", but needs ",
                         DLPACK_MAJOR_VERSION});
  }
  return detail::import_dlpack<T>(
      managed, managed != nullptr && (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0);
}

#endif

}  // namespace weft
