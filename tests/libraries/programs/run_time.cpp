// Compiles its input with NVRTC and the options that it is given, prints the log, and launches the template
// `fill<3>`.
#include <cuda.h>
#include <nvrtc.h>

#include <iostream>
#include <iterator>
#include <string>

int main(int count, char** words) {
  const std::string source(std::istreambuf_iterator<char>(std::cin), {});
  const char *header = "constexpr int base = 100;", *header_name = "own/base.h", *kernel, *variable;
  nvrtcProgram program;
  nvrtcCreateProgram(&program, source.c_str(), "my \"file\".cu", 1, &header, &header_name);
  nvrtcAddNameExpression(program, "space::fill<3>");
  nvrtcAddNameExpression(program, "&stride");
  std::cout << nvrtcGetErrorString(nvrtcGetLoweredName(program, "space::fill<3>", &kernel)) << "\n";
  const nvrtcResult result = nvrtcCompileProgram(program, count - 1, words + 1);
  size_t bytes;
  nvrtcGetProgramLogSize(program, &bytes);
  std::string log(bytes, '?');
  nvrtcGetProgramLog(program, log.data());
  std::cout << nvrtcGetErrorString(result) << "\n" << log.c_str();
  if (result) return 0;

  nvrtcGetLoweredName(program, "space::fill<3>", &kernel);
  nvrtcGetLoweredName(program, "&stride", &variable);
  std::cout << variable << "\n";
  CUcontext context;
  cuInit(0), cuDevicePrimaryCtxRetain(&context, 0), cuCtxSetCurrent(context);
  for (bool as_text : {true, false}) {
    (as_text ? nvrtcGetPTXSize : nvrtcGetCUBINSize)(program, &bytes);
    std::string image(bytes, '?');
    (as_text ? nvrtcGetPTX : nvrtcGetCUBIN)(program, image.data());
    CUmodule module;
    CUfunction function;
    CUdeviceptr out, step;
    int values[2] = {7};
    void* arguments[] = {&out};
    cuModuleLoadData(&module, image.data()), cuModuleGetFunction(&function, module, kernel);
    cuModuleGetGlobal(&step, nullptr, module, variable), cuMemcpyHtoD(step, values, 4), cuMemAlloc(&out, 8);
    cuLaunchKernel(function, 1, 1, 1, 2, 1, 1, 0, nullptr, arguments, nullptr), cuMemcpyDtoH(values, out, 8),
        cuMemFree(out);
    std::cout << values[0] << " " << values[1] << "\n";
  }
  const nvrtcProgram stale = program;
  nvrtcDestroyProgram(&program);
  std::cout << nvrtcGetErrorString(nvrtcGetPTXSize(stale, &bytes)) << "\n";
}
