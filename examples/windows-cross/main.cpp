#include <cstdio>
#include <string>

int main() {
#ifdef _DLL
  std::string runtime = "dynamic";
#else
  std::string runtime = "static";
#endif
#ifdef _DEBUG
  runtime += " debug";
#endif
  std::printf("%s runtime\n", runtime.c_str());
}
