//! conda-forge's gRPC, with the protobuf that it was built for.

use crate::support::Sandbox;
use crate::{hip_kit, kit, matrix, real};

const SERVICE: &str = r#"syntax = "proto3";
message Text { string text = 1; }
service Echo { rpc Say(Text) returns (Text); }
"#;

const MAIN: &str = r#"#include <cstdio>
#include <grpcpp/grpcpp.h>
#include "echo.grpc.pb.h"
const char *from_hip();
struct Service : Echo::Service {
  grpc::Status Say(grpc::ServerContext *, const Text *in, Text *out) override {
    out->set_text(std::string(in->text()) + from_hip());
    return grpc::Status::OK;
  }
};
int main() {
  Service service;
  int port = 0;
  auto server = grpc::ServerBuilder().AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
    .RegisterService(&service).BuildAndStart();
  auto channel = grpc::CreateChannel("ipv4:127.0.0.1:" + std::to_string(port), grpc::InsecureChannelCredentials());
  grpc::ClientContext context;
  Text question, answer;
  question.set_text("hello ");
  if (!Echo::NewStub(channel)->Say(&context, question, &answer).ok()) return 1;
  std::puts(std::string(answer.text()).c_str());
}
"#;

fn write_project(sandbox: &Sandbox, languages: &str, library: &str) {
    sandbox.lists(&format!(
        "project(p {languages})
        find_package(gRPC CONFIG REQUIRED)
        add_executable(app main.cpp {library} echo.proto)
        protobuf_generate(TARGET app)
        protobuf_generate(TARGET app LANGUAGE grpc GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
          PLUGIN \"protoc-gen-grpc=\\$<TARGET_FILE:gRPC::grpc_cpp_plugin>\")
        target_include_directories(app PRIVATE ${{CMAKE_BINARY_DIR}})
        target_link_libraries(app gRPC::grpc++)
        install(TARGETS app)\nkitpin_install_runtime(TARGETS app)"
    ));
    sandbox.write("echo.proto", SERVICE);
    sandbox.write("main.cpp", MAIN);
    let function = "const char *from_hip() { return \"world\"; }\n";
    sandbox.write("library.cpp", function);
    sandbox.write(
        "library.hip",
        format!("#include <hip/hip_runtime.h>\n__global__ void kernel() {{}}\n{function}"),
    );
}

/// Nothing but glibc comes from the host.
#[track_caller]
fn exchanges_a_message(sandbox: &Sandbox, program: &str) {
    assert_eq!(
        sandbox.ok(&format!("env -i {program}")).stdout,
        "hello world\n"
    );
    let loaded = sandbox.ok(&format!(
        "env -i ldd {program} \"$(kitpin path grpc)/bin/grpc_cpp_plugin\""
    ));
    for line in loaded
        .stdout
        .lines()
        .filter(|line| line.contains("=> /lib") || line.contains("=> /usr"))
    {
        let name = line.trim().split('.').next().unwrap();
        assert!(
            ["libc", "libm", "libdl", "librt", "libpthread"].contains(&name),
            "{line}"
        );
    }
    assert!(
        !sandbox
            .read("build/CMakeCache.txt")
            .contains("/usr/lib/x86_64-linux-gnu/lib")
    );
}

#[test]
fn a_client_and_a_server_exchange_a_message_in_debug_with_hip_linked_in() {
    let sandbox = hip_kit("grpc protobuf@31.1");
    assert!(sandbox.read("kitpin.toml").contains("grpc = \"1.74\""));
    write_project(&sandbox, "CXX HIP", "library.hip");
    sandbox
        .build("-DCMAKE_BUILD_TYPE=Debug")
        .omits("CMake Warning");
    exchanges_a_message(&sandbox, "build/app");
    assert_eq!(sandbox.gpus_in("build/app"), ["gfx90a"]);
    sandbox.ok("kitpin audit build && kitpin doctor && kitpin run -- pkg-config --libs grpc++");
}

#[test]
fn the_other_releases_bring_their_protobuf_and_ship() {
    for (grpc, protobuf) in matrix([("1.83", "35.1")], [("1.80", "33.5")]) {
        let sandbox = kit(&format!("grpc@{grpc} cmake@4.4 ninja"));
        sandbox.ok("kitpin run -- protoc --version").says(protobuf);
        sandbox.settings("[settings]\nrpath = \"none\"");
        write_project(&sandbox, "CXX", "library.cpp");
        sandbox.build("");
        sandbox
            .ok("kitpin run -- cmake --install build --prefix out && kitpin audit --portable out");
        exchanges_a_message(&sandbox, "out/bin/app");
        // In the store, gRPC and OpenSSL hold the path of their certificates.
        let search = "grep -rlF \"$KITPIN_HOME\"";
        sandbox.ok(&format!("{search} \"$(kitpin path grpc)\"/lib/libgrpc.so*"));
        assert_eq!(sandbox.sh(&format!("{search} out/lib")).stdout, "");
        sandbox
            .ok("LD_PRELOAD=$(c++ -print-file-name=libstdc++.so.6) out/bin/app")
            .says("hello world");
    }
}

#[test]
fn a_kit_that_grpc_does_not_fit_is_refused_by_name() {
    let sandbox = real();
    for (arguments, message) in [
        (
            "grpc protobuf@29.3",
            "no versions of `grpc`, `protobuf` fit together",
        ),
        (
            "grpc@1.74 --from-source protobuf",
            "grpc 1.74.1 does not work with protobuf 31.1 built from source",
        ),
        (
            "grpc clang-cl@21 --target x86_64-pc-windows-msvc",
            "`grpc` 1.83.1 cannot build for `x86_64-pc-windows-msvc`",
        ),
    ] {
        sandbox
            .refused(&format!("kitpin install {arguments} --yes"))
            .says(message);
    }
}
