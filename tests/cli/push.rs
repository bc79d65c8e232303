//! An upload counts only when the server has the bytes. `tests/full/build_cache.rs` has the servers that work.

use crate::support::Sandbox;
use crate::support::archive::Tar;
use crate::support::server::{Response, Server};

/// A library of headers is built without CMake, so stand-ins do for the tools.
fn with_library() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("cmake", "99");
    sandbox.tool("ninja", "99");
    let archive = sandbox.write("../part-1.tar", Tar::new().file("part.h", "").done());
    sandbox.ok(&format!("kitpin add file://{}", archive.display()));
    sandbox
}

#[test]
fn a_redirect_to_a_login_page_fails_and_names_the_page() {
    let sandbox = with_library();
    for (status, page) in [
        (302, "<html>Log in"),
        (303, "Log in"),
        (307, "<html>Log in"),
        (307, "Log in"),
    ] {
        let server = Server::new(move |request| {
            if request.path.starts_with("/sso/login") {
                return Response::whole(page.as_bytes());
            }
            Response::status(status).header("Location", format!("/sso/login?next={}", request.path))
        });
        sandbox
            .fails(&format!(
                "kitpin install --push --build-cache {}/hunter2",
                server.url
            ))
            .says(&format!("{}/sso/login", server.url))
            .omits("the cache had")
            .omits("hunter2");
    }
}

#[test]
fn a_server_that_says_yes_and_keeps_nothing_fails() {
    let sandbox = with_library();
    for status_of_get in [200, 404] {
        let server = Server::new(move |request| {
            Response::status(if request.method == "PUT" {
                201
            } else {
                status_of_get
            })
        });
        sandbox
            .fails(&format!(
                "kitpin install --push --build-cache {}",
                server.url
            ))
            .says("does not give it back");
    }
}

#[test]
fn an_entry_that_an_earlier_upload_left_cut_is_replaced() {
    let sandbox = with_library();
    let push = "kitpin install --push --build-cache ../cache";
    sandbox.ok(push).says("Pushed 1 build");
    sandbox.ok(push).says("the cache had part");
    sandbox
        .ok(&format!("truncate -s -9 ../cache/* && {push}"))
        .says("Pushed 1 build");
}
