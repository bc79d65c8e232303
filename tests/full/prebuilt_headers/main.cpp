// A correct program in which inline code and the library take turns on the same objects.
#include <cstdio>
#include <string>

#include <google/protobuf/struct.pb.h>

#include "record.pb.h"

int main() {
  const int count = 100;
  const auto name = [](int number) { return "name " + std::to_string(number); };

  // Inline code fills the containers, and the library's parser appends to them.
  Record written, read;
  google::protobuf::Struct written_struct, read_struct;
  for (int number = 0; number < count; ++number) {
    written.add_numbers(number);
    (*written.mutable_by_number())[number] = number;
    (*written.mutable_by_name())[name(number)] = number;
    (*written_struct.mutable_fields())[name(number)].set_number_value(number);
  }
  written.set_last(7);
  read.mutable_numbers()->Reserve(4 * count);
  read.add_numbers(0);
  if (!read.MergeFromString(written.SerializeAsString())) return 1;
  if (!read_struct.ParseFromString(written_struct.SerializeAsString())) return 1;

  // Inline code looks up what the library has inserted.
  int sum = 0, by_number = 0, by_name = 0, in_struct = 0;
  for (int number = 0; number < count; ++number) {
    sum += read.numbers(number + 1);
    by_number += read.by_number().count(number);
    by_name += read.by_name().count(name(number));
    in_struct += read_struct.fields().count(name(number));
  }
  const auto *field = Record::descriptor()->FindFieldByName("by_number");
  const int reflected = Record::GetReflection()->FieldSize(read, field);
  std::printf("%d %d %d %d %d %d\n", sum, by_number, by_name, in_struct, reflected, read.last());
}
