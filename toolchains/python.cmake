# Lets a Python extension be compiled against the pinned glibc with the Python of Debian or Ubuntu.
#
# Their `pyconfig.h` includes the real one from a folder such as /usr/include/x86_64-linux-gnu, which a sysroot hides. That
# folder also has the machine's C library, so the build folder gets one with links to Python's headers alone.

function(_kitpin_offer_python_headers)
  get_property(packages GLOBAL PROPERTY PACKAGES_FOUND)
  list(FILTER packages INCLUDE REGEX "^Python(3|Libs|LibsNew)?$")
  file(GLOB folders RELATIVE /usr/include "/usr/include/*-linux-gnu*/python3*")
  if(NOT packages OR NOT folders)
    return()
  endif()
  set(links "${CMAKE_BINARY_DIR}/.kitpin/_python-headers")
  foreach(folder IN LISTS folders)
    cmake_path(GET folder PARENT_PATH architecture)
    file(MAKE_DIRECTORY "${links}/${architecture}")
    file(CREATE_LINK "/usr/include/${folder}" "${links}/${folder}" SYMBOLIC)
  endforeach()
  _kitpin_option(option "$<COMPILE_LANGUAGE:C,CXX,HIP>" -idirafter "${links}")
  set_property(GLOBAL APPEND PROPERTY KITPIN_COMPILE_OPTIONS "${option}")
endfunction()
_kitpin_at_end(_kitpin_offer_python_headers)
