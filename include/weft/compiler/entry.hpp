// All that the layers above call of the compiler.
#pragma once

#include <memory>
#include <string_view>

#include <weft/base/linkage.hpp>
#include <weft/compiler/explanation.hpp>
#include <weft/compiler/toolkit.hpp>
#include <weft/graph/capture.hpp>

namespace weft::detail::compiler {

// statement.hpp
bool is_tracing();
void evaluate_into(const char* operation, const node& destination, const node& root,
                   const formula& copy);
list<node_ref> evaluate_all(std::span<const wanted_result> wanted);
explanation explain_statement(const wanted_result& wanted);

// function_plan.hpp
class function_plan;
graph traced_graph(std::span<const wanted_result> results, const toolkit& tools);
std::shared_ptr<const function_plan> plan_function(graph traced, std::string_view without);
list<node_ref> run_plan(const function_plan& plan, std::span<const node* const> arguments);
explanation explain_plan(const function_plan& plan, std::span<const node* const> arguments);
index_t bytes_of_plan(const function_plan& plan) noexcept;

}  // namespace weft::detail::compiler

#if !defined(WEFT_COMPILED)
#include <weft/compiler/function_plan.hpp>
#include <weft/compiler/statement.hpp>
#endif
