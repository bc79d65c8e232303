# Checks a requested version of HIP.

include("${_KITPIN_HIP_PACKAGE}/hip-config-version.cmake" OPTIONAL)
# FindHIP takes any later release, where HIP's package insists on the same major version.
if(PACKAGE_FIND_NAME STREQUAL "HIP" AND NOT PACKAGE_FIND_VERSION_RANGE
    AND PACKAGE_VERSION VERSION_GREATER_EQUAL PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
