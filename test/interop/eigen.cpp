#include <weft/interop/eigen.hpp>

#include <support/test.hpp>

TEST_CASE("from_eigen shares matrices, blocks and vectors") {
  Eigen::MatrixXf matrix{{0, 1, 2}, {3, 4, 5}};
  CHECK(weft::from_eigen(matrix).data() == matrix.data());
  CHECK(weft_test::agrees(weft::from_eigen(matrix), {0, 1, 2, 3, 4, 5}));
  CHECK(weft_test::agrees(weft::from_eigen(matrix.transpose()), {0, 3, 1, 4, 2, 5}));
  CHECK(weft::from_eigen(matrix.row(1)).shape() == weft::ints{3});
  CHECK(weft_test::agrees(weft::from_eigen(matrix.row(1)), {3, 4, 5}));

  weft::from_eigen(matrix.rightCols(2)).ref(1, 0) = 9;
  CHECK(matrix(1, 1) == 9);
  CHECK_FAILS(weft::from_eigen(std::as_const(matrix)).ref(0, 0), "const");
}

TEST_CASE("to_eigen maps any strides") {
  const auto x = weft::arange<float>(6).reshape({2, 3});
  CHECK(weft::to_eigen(x).data() == x.data());
  CHECK((weft::to_eigen(x.transpose().flip(0)) == Eigen::MatrixXf{{2, 5}, {1, 4}, {0, 3}}));
  CHECK((weft::to_eigen(x.select(0, 1).broadcast_to({2, 3})) ==
         Eigen::MatrixXf{{3, 4, 5}, {3, 4, 5}}));
  weft::to_mutable_eigen(x.select(1, 1)) *= 10;
  CHECK(weft_test::agrees(x, {0, 10, 2, 3, 40, 5}));

  CHECK_FAILS(weft::to_eigen(x.unsqueeze(0)), "shape_error: to_eigen", "[1, 2, 3]");
  CHECK_FAILS(weft::to_mutable_eigen(weft::freeze(x)), "frozen");
}
