// Makes an OpenStreetMap way, and describes it as JSON.

#include <cjson/cJSON.h>
#include <cxxopts.hpp>
#include <osmpbf/osmformat.pb.h>

#include <iostream>

#include "total.h"

int main(int argc, char **argv) {
  cxxopts::Options options("ways");
  options.add_options()("steps", "From each node's id to the next",
                        cxxopts::value<std::vector<long>>()->default_value("40,1,1"));
  const auto steps = options.parse(argc, argv)["steps"].as<std::vector<long>>();

  OSMPBF::Way way;
  way.set_id(1);
  way.mutable_refs()->Add(steps.begin(), steps.end());

  cJSON *report = cJSON_CreateObject();
  cJSON_AddNumberToObject(report, "bytes", way.SerializeAsString().size());
  if (const auto last = total_on_gpu(steps)) {
    cJSON_AddNumberToObject(report, "last-node", *last);
  } else {
    std::cerr << "There is no GPU here to add the steps up.\n";
  }
  char *text = cJSON_PrintUnformatted(report);
  std::cout << text << "\n";
  cJSON_free(text);
  cJSON_Delete(report);
}
