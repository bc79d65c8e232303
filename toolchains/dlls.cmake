# Puts Microsoft's runtime and HIP's beside each program, the one place that Windows searches before System32.
#
# Reads: KITPIN_VC_TOOLS_DIR, KITPIN_WINSDK_DIR, KITPIN_WINSDK_VERSION, KITPIN_ROCM_PREFIX, KITPIN_MSVC_RUNTIME,
#        _KITPIN_WINDOWS_ARCH, and the user's KITPIN_COPY_DLLS, which opts out when it is OFF
# Sets:  _KITPIN_HIP_DLLS; for try_run(), PATH or WINEPATH in the environment
#
# Only Visual Studio installs the runtime for Debug, and AMD's driver keeps a HIP runtime of its own in System32.

set(_KITPIN_HIP_DLLS "")
if(KITPIN_ROCM_PREFIX)
  set(_kitpin_names ${KITPIN_ROCM_DRIVER_DLLS})
  list(TRANSFORM _kitpin_names REPLACE ".+" "\\0*.dll")
  list(TRANSFORM _kitpin_names PREPEND "${KITPIN_ROCM_PREFIX}/bin/")
  file(GLOB _KITPIN_HIP_DLLS ${_kitpin_names})
endif()

if(NOT _KITPIN_FIRST_TIME OR _KITPIN_IN_TRY_COMPILE)
  return()
endif()

# The newest redistributable serves every older toolset.
function(_kitpin_find_runtime_dlls release_out debug_out)
  set(arch ${_KITPIN_WINDOWS_ARCH})
  cmake_path(SET all NORMALIZE "${KITPIN_VC_TOOLS_DIR}/../../../Redist/MSVC")
  file(GLOB folders "${all}/[0-9]*")
  list(SORT folders COMPARE NATURAL ORDER DESCENDING)
  set(release "")
  set(debug "")
  foreach(folder IN LISTS folders)
    file(GLOB release "${folder}/${arch}/Microsoft.VC*.CRT/*.dll")
    file(GLOB debug "${folder}/debug_nonredist/${arch}/Microsoft.VC*.DebugCRT/*.dll")
    if(release)
      break()
    endif()
  endforeach()
  file(GLOB c_library "${KITPIN_WINSDK_DIR}/bin/${KITPIN_WINSDK_VERSION}/${arch}/ucrt/ucrtbased.dll")
  list(APPEND debug ${c_library})
  set(${release_out} "${release}" PARENT_SCOPE)
  set(${debug_out} "${debug}" PARENT_SCOPE)
endfunction()

function(_kitpin_report_missing_dlls found)
  set(missing "")
  foreach(name IN ITEMS vcruntime140d.dll ucrtbased.dll)
    if(NOT found MATCHES "/${name}" AND NOT EXISTS "$ENV{SystemRoot}/System32/${name}")
      list(APPEND missing ${name})
    endif()
  endforeach()
  if(missing)
    list(JOIN missing " and " missing)
    set(remedy "copy them from Visual Studio")
    if(KITPIN_MSVC_PREFIX)
      set(remedy "run `kitpin lock --update msvc${KITPIN_KIT_FLAG}` if the lock is an old one")
    endif()
    message(STATUS "kitpin: a Debug program will not start without ${missing}, which the kit lacks: ${remedy}, "
      "build Release, or use `msvc-runtime = \"static\"`")
  endif()
endfunction()

# try_run() builds for Debug, and may run in an environment without the kit.
function(_kitpin_let_checks_find)
  set(folders "")
  foreach(dll IN LISTS ARGN)
    cmake_path(GET dll PARENT_PATH folder)
    _kitpin_append(folders "${folder}")
  endforeach()
  if(folders AND KITPIN_HOST STREQUAL KITPIN_TARGET)
    _kitpin_environment_path(prepend PATH ${folders})
  elseif(folders)
    list(APPEND folders $ENV{WINEPATH})
    set(ENV{WINEPATH} "${folders}")
  endif()
endfunction()

# Before the link, since a project's own steps after it may start the program.
function(_kitpin_add_dll_steps)
  if(DEFINED KITPIN_COPY_DLLS AND NOT KITPIN_COPY_DLLS)
    return()
  endif()
  get_directory_property(targets BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(type TARGET ${target} PROPERTY TYPE)
    if(type STREQUAL "EXECUTABLE")
      add_custom_command(TARGET ${target} PRE_LINK VERBATIM COMMAND "${CMAKE_COMMAND}"
        "-DFOLDER=$<TARGET_FILE_DIR:${target}>" "-DIS_DEBUG=$<CONFIG:Debug>"
        "-DHAS_OWN_RUNTIME=$<BOOL:$<TARGET_PROPERTY:${target},KITPIN_KEEP_MSVC_RUNTIME>>"
        -P "${CMAKE_BINARY_DIR}/CMakeFiles/kitpin-dlls-${KITPIN_KIT_ID}.cmake")
    endif()
  endforeach()
endfunction()

block()
  set(RELEASE_DLLS "")
  set(DEBUG_DLLS "")
  if(KITPIN_VC_TOOLS_DIR)
    _kitpin_find_runtime_dlls(RELEASE_DLLS DEBUG_DLLS)
    string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
    if(KITPIN_MSVC_RUNTIME STREQUAL "dynamic" AND type MATCHES "^(DEBUG)?$")
      _kitpin_report_missing_dlls("${DEBUG_DLLS}")
    endif()
  endif()
  _kitpin_let_checks_find(${RELEASE_DLLS} ${DEBUG_DLLS})

  if(RELEASE_DLLS OR DEBUG_DLLS OR _KITPIN_HIP_DLLS)
    set(COPIES "${CMAKE_BINARY_DIR}/CMakeFiles/kitpin-dlls-${KITPIN_KIT_ID}")
    set(code "")
    foreach(name IN ITEMS RELEASE_DLLS DEBUG_DLLS _KITPIN_HIP_DLLS KITPIN_MSVC_RUNTIME COPIES _KITPIN_MODULES)
      string(APPEND code "set(${name} [==[${${name}}]==])\n")
    endforeach()
    file(WRITE "${COPIES}.cmake" "${code}include(\"\${_KITPIN_MODULES}/dlls-script.cmake\")\n")
    _kitpin_after_each_directory(_kitpin_add_dll_steps)
  endif()
endblock()
