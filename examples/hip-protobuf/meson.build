# The same program with Meson: `kitpin run -- meson setup build --native-file .kitpin/meson.ini`.
project('hip-protobuf', 'cpp', default_options: ['cpp_std=c++17'])

messages = custom_target('messages', input: 'job.proto', output: ['job.pb.cc', 'job.pb.h'],
  command: [find_program('protoc'), '-I@CURRENT_SOURCE_DIR@', '--cpp_out=@OUTDIR@', '@INPUT@'])
kernel = custom_target('kernel', input: 'saxpy.hip', output: 'saxpy.o',
  command: [find_program('hipcc'), '-fPIE', '-c', '@INPUT@', '-o', '@OUTPUT@'])
runtime = meson.get_compiler('cpp').find_library('amdhip64')

executable('saxpy', 'main.cpp', messages, kernel, dependencies: [dependency('protobuf'), runtime])
