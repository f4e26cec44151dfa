//! Which project a session belongs to while its agent moves between folders.

use std::path::Path;

use crate::agent::{Event, EventKind, StartReason};
use crate::git::Checkout;
use crate::place::Place;

/// The session's new place, if `event` shows that the agent now works in another project than
/// `current`.
pub fn moved_to(current: &Place, event: &Event) -> Option<Place> {
    let cwd = event.cwd.as_deref().filter(|cwd| *cwd != current.cwd)?;
    let there = Place::new(&current.env, cwd).ok()?;
    if there.root == current.root {
        return None;
    }
    // The user chose the folder in which a conversation opens, for example with Codex's `-C`.
    let user_chose_it = event.kind == EventKind::Started(StartReason::Opened);
    let follows =
        user_chose_it || (there.is_marked && takes_the_session_along(&current.root, &there.root));
    follows.then_some(there)
}

/// An agent that changes directory takes its session into another worktree of its repository, or
/// into a different project. It does not when it only looks into a submodule, a vendored clone or
/// a folder such as `/tmp`, because the user's next prompt is still about the project.
fn takes_the_session_along(from: &Path, to: &Path) -> bool {
    let (Some(origin), Some(target)) = (Checkout::around(from), Checkout::around(to)) else {
        return !to.starts_with(from);
    };
    if target.common_dir == origin.common_dir {
        // Worktrees often lie inside the main checkout, so this is asked before nesting.
        return target.top != origin.top || !to.starts_with(from);
    }
    let main_checkout = origin.main_checkout();
    !to.starts_with(from) && !main_checkout.is_some_and(|main| to.starts_with(main))
}
