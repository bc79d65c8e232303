# The part of record-install.cmake that runs during `cmake --install`. src/store/installed_files.rs reads what it writes.

cmake_policy(VERSION 3.25...4.4)

function(_kitpin_record_install files)
  cmake_host_system_information(RESULT machine QUERY HOSTNAME)
  set(text "schema 1\nmachine ${machine}\n")
  foreach(prefix IN LISTS _KITPIN_PREFIXES)
    cmake_path(GET prefix FILENAME name)
    string(APPEND text "prefix ${name}\n")
  endforeach()

  # A staged file counts both where it is and where a package will put it.
  set(roots "/")
  if(NOT "$ENV{DESTDIR}" STREQUAL "")
    get_filename_component(stage "$ENV{DESTDIR}" ABSOLUTE)
    list(APPEND roots "${stage}/")
  endif()
  foreach(root IN LISTS roots)
    string(REPLACE ";/" "\nfile ${root}" lines ";${files}")
    string(APPEND text "${lines}\n")
  endforeach()

  string(SHA256 name "${text}")
  set(record "${_KITPIN_STORE}/roots/${name}.installed")
  set(pending "${_KITPIN_STORE}/roots/.kitpin-new-${name}")
  if(EXISTS "${record}")
    return()
  endif()
  # file(WRITE) would stop the whole install if the store is read-only.
  execute_process(COMMAND "${CMAKE_COMMAND}" -E touch "${pending}" RESULT_VARIABLE failure ERROR_QUIET)
  if(NOT failure)
    file(WRITE "${pending}" "${text}")
    file(RENAME "${pending}" "${record}" RESULT failure)
  endif()
  if(failure)
    message(WARNING " kitpin: cannot write to ${_KITPIN_STORE}/roots, so its owner's `kitpin gc` may remove libraries that "
      "the installed files need. Ask for the right to write there, or ship them with kitpin_install_runtime().")
  endif()
endfunction()

# CMake's list of installed files grows from one directory to the next, and each records only its own part.
set(_kitpin_files "${CMAKE_INSTALL_MANIFEST_FILES}")
list(REMOVE_ITEM _kitpin_files "" ${_KITPIN_RECORDED_FILES})
set(_KITPIN_RECORDED_FILES "${CMAKE_INSTALL_MANIFEST_FILES}")
if(NOT _kitpin_files STREQUAL "" AND IS_DIRECTORY "${_KITPIN_STORE}")
  _kitpin_record_install("${_kitpin_files}")
endif()
