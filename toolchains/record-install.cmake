# Has `cmake --install` tell the store which files it has installed, so that `kitpin gc` keeps the prefixes that they need.
#
# Reads: KITPIN_STORE, KITPIN_PREFIXES
#
# Every directory gets the rule, because each can be installed alone or at the same time as the others.

function(_kitpin_add_rule_to_record_install)
  if(CMAKE_SKIP_INSTALL_RULES)
    return()
  endif()
  set(code "")
  foreach(name IN ITEMS KITPIN_STORE KITPIN_PREFIXES)
    string(APPEND code "set(_${name} [==[${${name}}]==])\n")
  endforeach()
  install(CODE "${code}include([==[${_KITPIN_MODULES}/record-install-script.cmake]==] OPTIONAL)" ALL_COMPONENTS)
endfunction()

# A source build has no `local.toml`, and a program for Windows has no search path.
if(_KITPIN_FIRST_TIME AND NOT _KITPIN_IN_TRY_COMPILE AND KITPIN_PREFIXES AND EXISTS "${_KITPIN_FOLDER}/local.toml"
    AND NOT KITPIN_TARGET MATCHES "windows")
  _kitpin_after_each_directory(_kitpin_add_rule_to_record_install)
endif()
