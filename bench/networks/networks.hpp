// Eight whole networks, written statement by statement as a user would.
// peers/python/networks.py has the same ones in PyTorch.
#pragma once

#include <string>
#include <vector>

#include <weft/core.hpp>

namespace bench {

// Random weights, in the order of their use. Each is made when the first run asks for it.
template <class T>
struct weight_store {
  weft::device dev;
  double gain = 1;  // the filters' deviation, times the root of their fan-in
  std::vector<weft::tensor<T>> made{};
};

template <class T>
class layers;

// For float and half.
template <class T>
class network {
 public:
  network(const std::string& name, const weft::device& dev, double gain);

  weft::tensor<T> operator()(const weft::tensor<T>& x);

 private:
  weft::tensor<T> (*body_)(layers<T>&, weft::tensor<T>);
  weight_store<T> weights_;
};

}  // namespace bench
