# LLVM's tools with Microsoft's headers and libraries, on any host.
#
# Reads: KITPIN_TARGET, KITPIN_DRIVER, KITPIN_VC_TOOLS_DIR, KITPIN_VC_TOOLSET, KITPIN_WINSDK_DIR, KITPIN_WINSDK_VERSION,
#        KITPIN_WINDOWS_INCLUDE_DIRS, KITPIN_WINDOWS_LIBRARY_DIRS, KITPIN_TOOL_*
# Sets:  CMAKE_<LANG>_COMPILER_TARGET, CMAKE_LINKER, CMAKE_AR, CMAKE_RC_COMPILER, CMAKE_MT, and options for every target

# The target's processor, as Microsoft's folders name it.
set(_KITPIN_WINDOWS_ARCH x64)
if(KITPIN_TARGET MATCHES "^aarch64")
  set(_KITPIN_WINDOWS_ARCH arm64)
endif()
include("${_KITPIN_MODULES}/dlls.cmake")

# vcpkg's file copies DLLs with a PowerShell script, and stops the configure if it finds no PowerShell.
if(VCPKG_APPLOCAL_DEPS AND NOT KITPIN_HOST MATCHES "windows")
  set(_kitpin_name _kitpin_name-NOTFOUND)
  find_program(_kitpin_name NAMES pwsh powershell NO_CACHE)
  if(NOT _kitpin_name)
    set(VCPKG_APPLOCAL_DEPS OFF)
  endif()
endif()

# On Windows, a compiler that CMake picks knows its own headers.
if(NOT _KITPIN_LANGUAGES AND KITPIN_HOST MATCHES "windows")
  return()
endif()

# The kit's tool, else one beside the compiler, else Microsoft's.
function(_kitpin_use_tool variable role)
  set(found "${KITPIN_TOOL_${role}}")
  if(NOT found)
    set(found found-NOTFOUND)
    cmake_path(GET KITPIN_TOOL_CLANG PARENT_PATH beside)
    find_program(found NAMES ${ARGN} NO_CACHE NO_DEFAULT_PATH
      PATHS "${beside}" "${KITPIN_WINSDK_DIR}/bin/${KITPIN_WINSDK_VERSION}/x64")
  endif()
  if(found)
    set(${variable} "${found}" CACHE FILEPATH "From kitpin" FORCE)
  endif()
endfunction()

function(_kitpin_add_initial_flags variable flags)
  string(FIND "${${variable}}" "${flags}" at)
  if(at EQUAL -1)
    set(${variable} "${${variable}} ${flags}" PARENT_SCOPE)
  endif()
endfunction()

foreach(_kitpin_language IN ITEMS C CXX HIP ASM)
  set(CMAKE_${_kitpin_language}_COMPILER_TARGET "${KITPIN_TARGET}")
endforeach()
_kitpin_add_initial_flags(CMAKE_HIP_FLAGS_INIT "--target=${KITPIN_TARGET}")

_kitpin_use_tool(CMAKE_RC_COMPILER LLVM_RC llvm-rc rc)
if(NOT CMAKE_RC_COMPILER AND KITPIN_MSVC_PREFIX AND _KITPIN_FIRST_TIME AND NOT _KITPIN_IN_TRY_COMPILE)
  message(STATUS "kitpin: the kit has no resource compiler: run `kitpin lock --update msvc${KITPIN_KIT_FLAG}` if the lock "
    "is an old one, or `kitpin install clang-cl${KITPIN_KIT_FLAG}`")
endif()
_kitpin_use_tool(CMAKE_MT LLVM_MT llvm-mt mt)
if(KITPIN_DRIVER STREQUAL "cl")
  _kitpin_use_tool(CMAKE_LINKER LLD_LINK lld-link)
  _kitpin_use_tool(CMAKE_AR LLVM_LIB llvm-lib)
  set(_kitpin_to_linker "")
  # CMake gives these to C++ only.
  _kitpin_add_initial_flags(CMAKE_HIP_FLAGS_INIT /EHsc)
  set(CMAKE_HIP_STANDARD_LIBRARIES_INIT "kernel32.lib user32.lib gdi32.lib shell32.lib ole32.lib oleaut32.lib uuid.lib advapi32.lib")
else()
  set(_kitpin_to_linker -Xlinker)
endif()

# On Windows, a developer prompt has Microsoft's assembler. LLVM's takes x86 unless it is told.
if(NOT KITPIN_HOST MATCHES "windows" AND KITPIN_TARGET MATCHES "^x86_64" AND NOT DEFINED ENV{ASM_MASM})
  if(NOT CMAKE_ASM_MASM_COMPILER)
    _kitpin_use_tool(CMAKE_ASM_MASM_COMPILER LLVM_ML llvm-ml)
  endif()
  if(CMAKE_ASM_MASM_COMPILER MATCHES "llvm-ml[^/]*$")
    _kitpin_add_initial_flags(CMAKE_ASM_MASM_FLAGS_INIT -m64)
  endif()
endif()

set(_kitpin_compile "")
set(_kitpin_link "")
if(KITPIN_VC_TOOLS_DIR)
  # Without a cl.exe to ask, clang claims to be an older MSVC than these headers accept.
  string(REGEX REPLACE "^14\\.([0-9]+).*" "-fms-compatibility-version=19.\\1" _kitpin_version "${KITPIN_VC_TOOLSET}")
  foreach(_kitpin_language IN ITEMS C CXX HIP)
    _kitpin_add_initial_flags(CMAKE_${_kitpin_language}_FLAGS_INIT "${_kitpin_version}")
  endforeach()
  if(KITPIN_DRIVER STREQUAL "cl")
    set(_kitpin_compile /vctoolsdir "${KITPIN_VC_TOOLS_DIR}" /winsdkdir "${KITPIN_WINSDK_DIR}" /winsdkversion
      "${KITPIN_WINSDK_VERSION}")
    set(_kitpin_link "/vctoolsdir:${KITPIN_VC_TOOLS_DIR}" "/winsdkdir:${KITPIN_WINSDK_DIR}"
      "/winsdkversion:${KITPIN_WINSDK_VERSION}")
  else()
    set(_kitpin_compile -Xmicrosoft-visualc-tools-root "${KITPIN_VC_TOOLS_DIR}" -Xmicrosoft-windows-sdk-root
      "${KITPIN_WINSDK_DIR}" -Xmicrosoft-windows-sdk-version "${KITPIN_WINSDK_VERSION}")
    set(_kitpin_link ${_kitpin_compile})
  endif()
  list(APPEND _kitpin_compile "${_kitpin_version}")
  _kitpin_append(CMAKE_SYSTEM_INCLUDE_PATH ${KITPIN_WINDOWS_INCLUDE_DIRS})
  _kitpin_append(CMAKE_SYSTEM_LIBRARY_PATH ${KITPIN_WINDOWS_LIBRARY_DIRS})
endif()

# Projects spell Microsoft's file names in any letter case.
set(_kitpin_overlay "${_KITPIN_MODULES}/any-case.json")
if(EXISTS "${_kitpin_overlay}")
  set(_kitpin_flags -ivfsoverlay)
  if(KITPIN_DRIVER STREQUAL "cl")
    set(_kitpin_flags -vfsoverlay)
  endif()
  list(APPEND _kitpin_compile ${_kitpin_flags} "${_kitpin_overlay}" -Wno-nonportable-include-path)
  # CMake passes no target's options to the resource compiler. It runs clang's preprocessor for LLVM's.
  if(CMAKE_RC_COMPILER MATCHES "llvm-rc")
    _kitpin_add_initial_flags(CMAKE_RC_FLAGS_INIT "${_kitpin_flags} \"${_kitpin_overlay}\" -Wno-nonportable-include-path")
  endif()
  list(APPEND _kitpin_link ${_kitpin_to_linker} "/vfsoverlay:${_kitpin_overlay}")
endif()
# CMake identifies the HIP compiler by linking, without the target or any option, and goes on with wrong rules if that
# fails. Even an empty HIP source needs the C++ headers.
list(JOIN _kitpin_compile "\" \"" _kitpin_flags)
set(CMAKE_HIP_COMPILER_ID_TEST_FLAGS_FIRST "-c --target=${KITPIN_TARGET} \"${_kitpin_flags}\"")

foreach(_kitpin_folder IN LISTS KITPIN_LINK_DIRS)
  list(APPEND _kitpin_link ${_kitpin_to_linker} "/libpath:${_kitpin_folder}")
endforeach()
# clang calls its own runtime for `__half` and `__int128`, and leaves linking that to the build.
block(PROPAGATE _kitpin_link)
  string(REGEX MATCH "^[^-]+" processor "${KITPIN_TARGET}")
  cmake_path(GET KITPIN_TOOL_CLANG PARENT_PATH beside)
  set(patterns "${beside}/../lib/clang/*/lib/windows" ${KITPIN_LINK_DIRS})
  list(TRANSFORM patterns APPEND "/clang_rt.builtins-${processor}.lib")
  list(PREPEND patterns "${beside}/../lib/clang/*/lib/${KITPIN_TARGET}/clang_rt.builtins.lib")
  foreach(pattern IN LISTS patterns)
    file(GLOB found "${pattern}")
    if(found)
      list(GET found 0 library)
      cmake_path(NORMAL_PATH library)
      list(APPEND _kitpin_link ${_kitpin_to_linker} "/defaultlib:${library}")
      break()
    endif()
  endforeach()
endblock()

# As standard include folders they reach the resource compiler whenever it is enabled.
_kitpin_append(CMAKE_RC_STANDARD_INCLUDE_DIRECTORIES ${KITPIN_WINDOWS_INCLUDE_DIRS})

# An llvm-mt that was built without libxml2 fails on every manifest, and with it every link.
if(CMAKE_MT MATCHES "llvm-mt" AND NOT DEFINED KITPIN_MT_WORKS)
  set(_kitpin_name "${CMAKE_BINARY_DIR}/CMakeFiles/kitpin-probe.manifest")
  file(WRITE "${_kitpin_name}" [[<assembly xmlns="urn:schemas-microsoft-com:asm.v1" manifestVersion="1.0"/>]])
  execute_process(COMMAND "${CMAKE_MT}" /manifest "${_kitpin_name}" "/out:${_kitpin_name}.out"
    RESULT_VARIABLE _kitpin_result OUTPUT_QUIET ERROR_QUIET)
  string(COMPARE EQUAL "${_kitpin_result}" 0 _kitpin_result)
  set(KITPIN_MT_WORKS ${_kitpin_result} CACHE INTERNAL "")
  if(NOT KITPIN_MT_WORKS)
    message(STATUS "kitpin: ${CMAKE_MT} cannot merge manifests, so programs are linked without one")
  endif()
endif()
_kitpin_append(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES KITPIN_MT_WORKS)
if(NOT CMAKE_MT OR (DEFINED KITPIN_MT_WORKS AND NOT KITPIN_MT_WORKS))
  list(APPEND _kitpin_link ${_kitpin_to_linker} /MANIFEST:NO)
endif()

_kitpin_compile_options("$<COMPILE_LANGUAGE:C,CXX,HIP>" ${_kitpin_compile})
_kitpin_link_options(1 ${_kitpin_link})
