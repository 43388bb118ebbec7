// The same work as with_weft.cpp, on one thread or, as weft does it, on a pool.
#ifdef THREADED
#define EIGEN_USE_THREADS
#endif
#include <unsupported/Eigen/CXX11/Tensor>

#ifdef THREADED
using device = Eigen::ThreadPoolDevice;
#else
using device = Eigen::DefaultDevice;
#endif
using matrix = Eigen::Tensor<float, 2, Eigen::RowMajor>;

float activity(const device& dev, const matrix& a, const matrix& b, const matrix& bias) {
  const Eigen::array<Eigen::IndexPair<int>, 1> inner = {Eigen::IndexPair<int>(1, 0)};
  const Eigen::array<Eigen::Index, 2> repeats = {a.dimension(0), 1};
  matrix y(a.dimension(0), b.dimension(1));
  y.device(dev) = (a.contract(b, inner) + bias.broadcast(repeats)).cwiseMax(0.0F);
  Eigen::Tensor<float, 0, Eigen::RowMajor> total;
  total.device(dev) = y.square().sum();
  return total();
}
