# In a library's build, answers FetchContent_MakeAvailable with the need of that name, which is then not downloaded.
#
# Reads: KITPIN_<PACKAGE>_PREFIX

# The package in a need's prefix may have another name than the need, as `nlohmann_json` in `json`.
function(_kitpin_packages_of out name)
  string(TOUPPER "${name}" name)
  string(REPLACE "-" "_" name "${name}")
  set(files "")
  if(KITPIN_${name}_PREFIX)
    string(REGEX REPLACE "([][*?])" "[\\1]" prefix "${KITPIN_${name}_PREFIX}")
    file(GLOB_RECURSE files "${prefix}/*Config.cmake" "${prefix}/*-config.cmake")
  endif()
  list(TRANSFORM files REPLACE "^.*/(.*)(Config|-config)[.]cmake$" "\\1")
  set(${out} "${files}" PARENT_SCOPE)
endfunction()

macro(_kitpin_provide _method _name)
  _kitpin_packages_of(_kitpin_packages "${_name}")
  if(_kitpin_packages)
    foreach(_kitpin_package IN LISTS _kitpin_packages)
      find_package(${_kitpin_package} CONFIG GLOBAL)
    endforeach()
    FetchContent_SetPopulated(${_name})
  endif()
endmacro()

cmake_language(SET_DEPENDENCY_PROVIDER _kitpin_provide SUPPORTED_METHODS FETCHCONTENT_MAKEAVAILABLE_SERIAL)
