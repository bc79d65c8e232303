# The same program without CMake: `kitpin run -- make`.
HIPCXX ?= /opt/rocm/bin/hipcc
PROTOC ?= protoc
CXXFLAGS += -std=c++17 $(shell pkg-config --cflags protobuf)
LDLIBS += $(shell pkg-config --libs protobuf) -lamdhip64

saxpy: main.o saxpy.o job.pb.o
	$(CXX) $(LDFLAGS) $^ $(LDLIBS) -o $@

main.o: job.pb.cc

saxpy.o: saxpy.hip
	$(HIPCXX) -fPIE -c $< -o $@

job.pb.cc: job.proto
	"$(PROTOC)" --cpp_out=. $<
