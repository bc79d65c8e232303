#include <google/protobuf/wrappers.pb.h>

#include <cstdio>

int wavefront_size();

int main() {
  google::protobuf::Int32Value message;
  message.set_value(wavefront_size());
  if (message.value() == 0) std::puts("No GPU has answered.");
  std::printf("The wavefront size is %d, which takes %zu bytes as a message.\n", message.value(), message.ByteSizeLong());
}
