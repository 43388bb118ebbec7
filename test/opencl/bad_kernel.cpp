// Runs a kernel with a deliberate fault and exits with 0, to prove that under-oclgrind objects.
// The argument is "overrun" or "race"; with any other, the kernel is sound.
#include <string>

#include <weft/opencl/api.hpp>

int main(int count, char** arguments) {
  namespace compute = boost::compute;
  const std::string fault = count > 1 ? arguments[1] : "";
  const std::string place = fault == "overrun" ? "i + 1" : fault == "race" ? "0" : "i";
  const std::string source =
      "kernel void fill(global int* to) { int i = get_global_id(0); to[" + place + "] = i; }";

  cl_platform_id platform = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  const compute::device id = compute::platform(platform).devices().at(0);
  const compute::context context(id);
  compute::program program = compute::program::create_with_source(source, context);
  program.build();
  compute::kernel kernel(program, "fill");
  const compute::buffer buffer(context, 8 * sizeof(cl_int));
  kernel.set_arg(0, buffer);
  compute::command_queue queue(context, id);
  queue.enqueue_1d_range_kernel(kernel, 0, 8, 4);
  queue.finish();
}
