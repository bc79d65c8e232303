#include "job.pb.h"

// Returns the number of bytes in the message that describes such a job.
extern "C" size_t job_size(const char *name, uint32_t count) {
  Job job;
  job.set_name(name);
  job.set_count(count);
  return job.SerializeAsString().size();
}
