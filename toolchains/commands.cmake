# Gives the kit to the programs that a project starts: while configuring, and in custom commands, which run in whatever
# environment the build has.
#
# Reads: KITPIN_PATH, _KITPIN_ENTRY_POINTS, KITPIN_VARIABLES, KITPIN_MISLEADING_VARIABLES; _KITPIN_COMMAND_VARIABLES, the
#        environment variables that other modules hand on
# Sets:  those variables and PATH in the environment, and at the end of the configure the global property RULE_LAUNCH_CUSTOM

if(_KITPIN_IN_TRY_COMPILE)
  return()
endif()

# Without any PATH, programs are looked for in the system's usual places.
if("$ENV{PATH}" STREQUAL "" AND NOT KITPIN_HOST MATCHES "windows")
  set(ENV{PATH} "/usr/local/bin:/usr/bin:/bin")
endif()
set(_KITPIN_COMMAND_PATH ${_KITPIN_ENTRY_POINTS} ${KITPIN_PATH})
if(NOT KITPIN_HOST MATCHES "windows")
  list(FILTER _KITPIN_COMMAND_PATH EXCLUDE REGEX ":")
endif()
# A source build has its entry points there. CMake's own searches come to the kit's real programs before PATH.
if(KITPIN_IS_SOURCE_BUILD AND IS_DIRECTORY "${_KITPIN_FOLDER}/_tools/host")
  list(PREPEND _KITPIN_COMMAND_PATH "${_KITPIN_FOLDER}/_tools/host")
endif()
_kitpin_environment_path(prepend PATH ${_KITPIN_COMMAND_PATH})
foreach(_kitpin_name IN LISTS KITPIN_VARIABLES KITPIN_MISLEADING_VARIABLES)
  _kitpin_for_commands(${_kitpin_name} "${KITPIN_VARIABLE_${_kitpin_name}}")
endforeach()

# An empty value unsets the variable.
function(_kitpin_shell_assignment out name value)
  if(KITPIN_HOST MATCHES "windows")
    string(REPLACE "%" "%%" value "${value}")
    set(line "@set \"${name}=${value}\"\n")
    if(name STREQUAL "PATH")
      set(line "@set \"PATH=${value};%PATH%\"\n")
    endif()
  else()
    string(REPLACE "'" "'\\''" value "${value}")
    set(line "export ${name}='${value}'\n")
    if(name STREQUAL "PATH")
      set(line "export PATH='${value}':\"$PATH\"\n")
    elseif(value STREQUAL "")
      set(line "unset ${name}\n")
    endif()
  endif()
  set(${out} "${line}" PARENT_SCOPE)
endfunction()

# The values are taken now, before the project can change the environment.
block(PROPAGATE _KITPIN_COMMAND_SCRIPT)
  cmake_path(CONVERT "${_KITPIN_COMMAND_PATH}" TO_NATIVE_PATH_LIST folders)
  _kitpin_shell_assignment(_KITPIN_COMMAND_SCRIPT PATH "${folders}")
  foreach(name IN LISTS _KITPIN_COMMAND_VARIABLES)
    _kitpin_shell_assignment(line ${name} "$ENV{${name}}")
    string(APPEND _KITPIN_COMMAND_SCRIPT "${line}")
  endforeach()
endblock()

# A shell reads the script ahead of each command. Unlike a program that starts the command, that suits the shell's own
# words too. The script's name changes with the GPU targets and the kit's flags, so that Ninja runs the commands again.
function(_kitpin_launch_custom_commands)
  string(MD5 stamp "$ENV{KITPIN_BUILD_GPUS} ${KITPIN_DEVICE_FLAGS}${KITPIN_SANITIZER_FLAGS}${KITPIN_HOST_FLAGS}${KITPIN_HOST_LINK_FLAGS}")
  string(SUBSTRING "${stamp}" 0 8 stamp)
  set(script "${CMAKE_BINARY_DIR}/CMakeFiles/kitpin-${stamp}")
  if(NOT KITPIN_HOST MATCHES "windows")
    string(APPEND script .sh)
    string(REPLACE "'" "'\\''" quoted "${script}")
    set(launcher ". '${quoted}' &&")
  elseif(CMAKE_GENERATOR MATCHES "Ninja|NMake")
    string(APPEND script .cmd)
    set(launcher "call \"${script}\" &&")
  else()
    return()
  endif()
  file(WRITE "${script}" "${_KITPIN_COMMAND_SCRIPT}")
  string(REPLACE "$" "$$" launcher "${launcher}")
  get_property(projects GLOBAL PROPERTY RULE_LAUNCH_CUSTOM)
  string(STRIP "${launcher} ${projects}" launcher)
  set_property(GLOBAL PROPERTY RULE_LAUNCH_CUSTOM "${launcher}")

  # Make does not look at commands. For it, CMake keeps a hash of each one, and deletes the output of one whose hash has
  # changed. The launcher is no part of that hash, so the old hashes are struck out.
  set(hashes_file "${CMAKE_BINARY_DIR}/CMakeFiles/CMakeRuleHashes.txt")
  if(KITPIN_USED_DEVICE AND NOT KITPIN_USED_DEVICE STREQUAL stamp AND EXISTS "${hashes_file}")
    file(READ "${hashes_file}" hashes)
    string(REPEAT 0 32 no_hash)
    string(REGEX REPLACE "\n[0-9a-f]+ " "\n${no_hash} " hashes "${hashes}")
    file(WRITE "${hashes_file}" "${hashes}")
  endif()
  set(KITPIN_USED_DEVICE ${stamp} CACHE INTERNAL "")
endfunction()
_kitpin_at_end(_kitpin_launch_custom_commands)
