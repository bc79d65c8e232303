# Sends every find_package(Protobuf), in module or config mode, to the kit's protobuf.
#
# Reads: KITPIN_PROTOBUF_PREFIX, KITPIN_TOOL_PROTOC

# A package may have protoc alone.
if(IS_DIRECTORY "${KITPIN_PROTOBUF_PREFIX}/lib")
  _kitpin_redirect(protobuf)
endif()
set(Protobuf_PROTOC_EXECUTABLE "${KITPIN_TOOL_PROTOC}" CACHE FILEPATH "protoc, from kitpin" FORCE)
