# What the user asked of this run of CMake.

# The words of CMake's own command line. CMake does not offer them, so they are known on Linux only.
function(_kitpin_command_line out)
  set(words "")
  if(EXISTS /proc/self/cmdline)
    file(STRINGS /proc/self/cmdline words ENCODING UTF-8)
  endif()
  set(${out} "${words}" PARENT_SCOPE)
endfunction()

# Whether a cache entry of a new build folder came from -D, -C or a preset, and not from a line before project(). Such
# a line leaves the entry looking the same either way.
function(_kitpin_user_gave out name)
  set(${out} ON PARENT_SCOPE)
  get_property(help CACHE ${name} PROPERTY HELPSTRING)
  if(help MATCHES "specified on the command line")
    return()
  endif()

  _kitpin_command_line(words)
  if(NOT words)
    # The next best sign is the project's own text.
    file(READ "${CMAKE_SOURCE_DIR}/CMakeLists.txt" project)
    string(REGEX REPLACE "[ \t\r\n\"]+" ";" project "${project}")
    string(FIND "${project}" "${name};$CACHE{${name}};CACHE;" at)
    if(at GREATER -1)
      set(${out} OFF PARENT_SCOPE)
    endif()
    return()
  endif()

  set(given "${words}")
  set(previous "")
  foreach(word IN LISTS words)
    set(text "")
    if("${previous}${word}" MATCHES "^--preset=?(.+)$")
      execute_process(COMMAND "${CMAKE_COMMAND}" --preset "${CMAKE_MATCH_1}" -N --log-level=VERBOSE
        WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}" OUTPUT_VARIABLE text ERROR_QUIET)
    elseif("${previous}${word}" MATCHES "^-C(.+)$")
      # CMake has left the folder in which it was started.
      get_filename_component(script "${CMAKE_MATCH_1}" ABSOLUTE BASE_DIR "$ENV{PWD}")
      if(NOT EXISTS "${script}")
        return()
      endif()
      file(READ "${script}" text)
    endif()
    string(APPEND given ";${text}")
    set(previous "")
    if(word MATCHES "^(--preset|-C)$")
      set(previous "${word}")
    endif()
  endforeach()
  if(NOT given MATCHES "(-D|[; (])${name}[:= \t]")
    set(${out} OFF PARENT_SCOPE)
  endif()
endfunction()
