// The same source, and so the same template instantiations, under other flags.
#include <linking/routines.hpp>

using floats = weft::tensor<float>;

const weft_test::routines weft_test::ROUTINES{
    [] { return weft::cpu().name(); },
    [](const floats& a, const floats& b) -> floats { return a * a + b; },
    [](const floats& a, const floats& b) -> floats { return weft::matmul(a, b); },
    [](const floats& x) -> floats { return weft::sum(x); }};
