//! Says why upstream gave no release either.

use super::lookup::Lookup;
use super::refusal;
use crate::error::{Error, Kind, Result, join};
use crate::manifest::Conditions;
use crate::model::{Platform, Profile, Request};

/// Refuses a profile that none of the kit's hosts can have.
pub fn check_profile(lookup: &Lookup) -> Result<()> {
    let Some(profile) = profile_of(lookup).filter(|_| lookup.has_new_profile()) else {
        return Ok(());
    };
    let Some(templates) = lookup.templates()? else {
        return Ok(());
    };
    let has_it = |host: &Platform| templates.profile(&lookup.conditions(*host)) == profile;
    if lookup.hosts.iter().any(has_it) {
        return Ok(());
    }
    let name = lookup.name;
    lookup.releases.of_existing(name)?;
    let mut served = Vec::new();
    for template in lookup.releases.templates(name)?.iter() {
        if template.upstream.profile == Some(profile) {
            served.extend(template.first.apt.as_ref().map(|apt| apt.platform()));
            served.extend(template.first.served_hosts());
        }
    }
    served.sort();
    served.dedup();
    let error = match served[..] {
        [] => Error::new(format!("`{name}` has no profile `{profile}`")),
        _ => Error::new(format!(
            "`{name}` has no profile `{profile}` for this kit, on {}",
            join(lookup.hosts)
        ))
        .cause(format!(
            "its vendor publishes it in parts only for {}, and not for cross-compiling; elsewhere it is one archive",
            join(served)
        )),
    };
    Err(error
        .about("profile")
        .hint("leave the profile out, or pass `--profile full`"))
}

/// Upstream was asked, or has nothing of the kind.
pub fn not_upstream(lookup: &Lookup) -> Result<Error> {
    let (Some(request), Some(templates), Some(host)) =
        (lookup.request, lookup.templates()?, lookup.hosts.first())
    else {
        return refusal::explain(lookup);
    };
    if let Some(error) = absent_component(lookup, request)? {
        return Ok(error);
    }
    if let Some(error) = lacking_on_one_host(lookup, request)? {
        return Ok(error);
    }
    let conditions = lookup.conditions(*host);
    let was_asked = !templates.fitting(&conditions).is_empty();
    let mut error = match profile_of(lookup) {
        Some(profile) => without_profile(lookup, request, profile)?,
        None => refusal::explain(lookup)?,
    };
    if !was_asked {
        if profile_of(lookup).is_none() && may_have_minimal(lookup, request)? {
            error = error.hint("its vendor publishes that as a part: add `--profile minimal`");
        }
        return Ok(error);
    }
    error = error.cause(format!(
        "its vendor publishes no such release for {}",
        join(lookup.hosts)
    ));
    if profile_of(lookup).is_none() && has_minimal(lookup, request) {
        error = error.hint("its vendor publishes that release in parts: add `--profile minimal`");
    }
    Ok(templates.with_nearest(error, &conditions))
}

/// Where the catalog might have answered, what it does have is worth knowing too.
pub fn after_failure(lookup: &Lookup, failure: Error) -> Result<Error> {
    let (name, request) = (lookup.name, lookup.request.cloned().unwrap_or_default());
    if failure.kind() == Kind::Interrupted {
        return Ok(failure);
    }
    if let Some(profile) = profile_of(lookup) {
        let version = request.version;
        let is_unasked = failure.kind() == Kind::NotAsked;
        let error = failure.context(format!(
            "cannot lock `{name}` {version} with the profile `{profile}`"
        ));
        if is_unasked {
            return Ok(error.hint("with `--profile full`, a release of the catalog needs no index"));
        }
        return Ok(error);
    }
    let refusal = refusal::explain(lookup)?;
    if failure.kind() == Kind::NeedsUpstream {
        return Ok(refusal
            .with_kind(Kind::NeedsUpstream)
            .cause(&failure.details().message)
            .hint(join(&failure.details().hints)));
    }
    let details = refusal.details();
    let mut error = failure.context(format!("in the catalog, {}", details.message));
    for hint in &details.hints {
        error = error.hint(hint);
    }
    Ok(match &details.subject {
        Some(subject) => error.about(subject),
        None => error,
    })
}

/// Returns `None` for the default profile.
fn profile_of(lookup: &Lookup) -> Option<Profile> {
    let profile = lookup.request.map(|request| request.profile);
    profile.filter(|profile| *profile != Profile::default())
}

fn without_profile(lookup: &Lookup, request: &Request, profile: Profile) -> Result<Error> {
    let (name, version) = (lookup.name, &request.version);
    let all = lookup.releases.templates(name)?;
    let mut own: Vec<_> = all.iter().collect();
    own.retain(|template| template.has_profile(profile) && template.may_answer(version));
    let lacking = request.components.iter().find(|component| {
        own.iter()
            .all(|other| !other.first.has_component(component))
    });
    if let (Some(component), Some(newest)) = (lacking, own.first()) {
        let known = newest.first.component_names();
        return Ok(Error::new(format!(
            "`{name}` {version} has no component `{component}` with the profile `{profile}`"
        ))
        .about(component)
        .suggest(component, "components", known));
    }
    Ok(Error::new(format!(
        "`{name}` has no version `{version}` with the profile `{profile}`"
    ))
    .about(name)
    .hint("`kitpin list --upstream` shows the releases; `--profile full` takes one whole archive"))
}

/// Names a component that the vendor has in other releases, and in none that the request can mean.
fn absent_component(lookup: &Lookup, request: &Request) -> Result<Option<Error>> {
    let (name, version) = (lookup.name, &request.version);
    let all = lookup.releases.templates(name)?;
    let own = all.iter().filter(|template| template.may_answer(version));
    for component in request.components.iter() {
        let reasons = own.clone().map(|own| own.why_absent(component, version));
        if let Some([reason, ..]) = reasons.collect::<Option<Vec<_>>>().as_deref() {
            let error = Error::new(format!("`{name}` {version} has no component `{component}`"));
            let hint = "leave it out of `components`, or ask for a release that has it";
            return Ok(Some(error.about(component).cause(reason).hint(hint)));
        }
    }
    Ok(None)
}

/// In a lock for several hosts, one may get the parts and another the whole archive, which has fewer components.
fn lacking_on_one_host(lookup: &Lookup, request: &Request) -> Result<Option<Error>> {
    let (Some(templates), name) = (lookup.templates()?, lookup.name) else {
        return Ok(None);
    };
    for component in request.components.iter() {
        let has_it = |host: &&Platform| {
            let conditions = Conditions {
                components: std::slice::from_ref(component),
                ..lookup.conditions(**host)
            };
            let fitting = templates.fitting(&conditions);
            fitting
                .iter()
                .any(|template| !template.first.lacks_on(**host, component))
        };
        let (with, without): (Vec<&Platform>, Vec<_>) = lookup.hosts.iter().partition(has_it);
        if let (Some(_), Some(host)) = (with.first(), without.first()) {
            let version = &request.version;
            let error = Error::new(format!(
                "`{name}` {version} has no component `{component}` on `{host}`"
            ));
            return Ok(Some(error.about(component).hint(refusal::FOR_SOME_HOSTS)));
        }
    }
    Ok(None)
}

/// Tells from the templates alone whether the minimal profile may have the components. This sends no request.
fn may_have_minimal(lookup: &Lookup, request: &Request) -> Result<bool> {
    let templates = lookup.releases.templates(lookup.name)?;
    Ok(!request.components.is_empty()
        && templates.iter().any(|template| {
            template.upstream.profile == Some(Profile::Minimal)
                && template.may_answer(&request.version)
                && template.has_components(&request.components)
        }))
}

/// Tells whether a release without a whole archive can be had in parts.
fn has_minimal(lookup: &Lookup, request: &Request) -> bool {
    let request = Request {
        profile: Profile::Minimal,
        ..request.clone()
    };
    let minimal = Lookup {
        request: Some(&request),
        ..*lookup
    };
    matches!(minimal.upstream(), Ok(Some(_)))
}
