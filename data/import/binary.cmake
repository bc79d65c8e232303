# Installs an archive that is built already: each folder at its top goes into the prefix as it is.
cmake_minimum_required(VERSION 3.16)
project(prebuilt NONE)

file(GLOB entries "${CMAKE_CURRENT_SOURCE_DIR}/*")
foreach(entry IN LISTS entries)
  if(IS_DIRECTORY "${entry}")
    install(DIRECTORY "${entry}" DESTINATION . USE_SOURCE_PERMISSIONS)
  endif()
endforeach()
