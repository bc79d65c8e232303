# For a project that includes FindProtobuf by name. CMake's own module would leave out abseil.
find_package(Protobuf)
