# Finds out what the user has given to this run of CMake.

# Sets `out` to the words of CMake's own command line. CMake does not offer them, so they are known on Linux only.
function(_kitpin_command_line out)
  set(words "")
  if(EXISTS /proc/self/cmdline)
    file(STRINGS /proc/self/cmdline words ENCODING UTF-8)
  endif()
  set(${out} "${words}" PARENT_SCOPE)
endfunction()

# Tells whether a cache entry of a new build folder came from -D, -C or a preset, and not from a line before project().
# The cache cannot tell: such a line rewrites the type and help of a -D entry, and a -C script makes the very same call.
function(_kitpin_user_gave out name)
  set(${out} ON PARENT_SCOPE)
  get_property(help CACHE ${name} PROPERTY HELPSTRING)
  if(help MATCHES "specified on the command line")
    return()
  endif()

  _kitpin_command_line(words)
  if(NOT words)
    # Without the command line, an entry counts as the project's if its CMakeLists.txt spells that name and value.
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
