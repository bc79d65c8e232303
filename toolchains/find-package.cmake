# Lets the kit act when a find_package starts.
#
# find_package is not wrapped like the other commands, because it must run in its caller's scope and under its caller's
# policies. It sets CMAKE_FIND_PACKAGE_NAME before it searches, and a watch on that variable runs in the caller's scope.

function(_kitpin_watch_find_package _kitpin_variable _kitpin_access _kitpin_package)
  if(NOT _kitpin_access STREQUAL "MODIFIED_ACCESS" OR _kitpin_package STREQUAL "")
    return()
  endif()
  if(KITPIN_ROCM_PREFIX)
    _kitpin_keep_out_other_rocms("${_kitpin_package}")
  endif()
  _kitpin_prefer_pinned_package("${_kitpin_package}")
  return(PROPAGATE CMAKE_IGNORE_PATH ${_kitpin_package}_DIR)
endfunction()
variable_watch(CMAKE_FIND_PACKAGE_NAME _kitpin_watch_find_package)
