#include <cstdio>

#include "job.pb.h"
#include "saxpy.h"

int main() {
  Job sent;
  sent.set_a(2);
  for (float value : {1.0f, 2.0f, 3.0f}) {
    sent.add_x(value);
    sent.add_y(10);
  }

  Job job;
  if (!job.ParseFromString(sent.SerializeAsString()) || job.a() != 2 || job.x_size() != 3) return 1;
  std::printf("protobuf round trip: a = %g, %d values\n", job.a(), job.x_size());

  if (const char *why = saxpy(job.a(), job.x().data(), job.mutable_y()->mutable_data(), job.x_size())) {
    std::printf("the kernel did not run: %s\n", why);
  } else {
    std::printf("y = %g %g %g\n", job.y(0), job.y(1), job.y(2));
  }
}
