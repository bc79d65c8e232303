#include "job.pb.h"

int main() {
  Job sent, received;
  sent.set_a(2);
  return received.ParseFromString(sent.SerializeAsString()) && received.a() == 2 ? 0 : 1;
}
