// The compiler.
#include <weft/compiler/function_plan.hpp>
#include <weft/compiler/statement.hpp>
