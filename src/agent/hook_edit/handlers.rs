//! Finding the hooks in parsed settings. Under `hooks`, each event has a list of groups, and each
//! group has a list of handlers that name a command.

use serde_json::Value;

/// Says whether a shell command is ctxsup's hook.
pub type IsOurs = fn(&str) -> bool;

/// An event's name, and an entry for its list of hooks.
pub type HookEntry = (&'static str, Value);

/// One command in an event's list of hooks.
pub struct Handler<'a> {
    pub event: &'a str,
    pub group: &'a Value,
    /// The position of the group in the event's list.
    pub group_index: usize,
    /// The position of this handler in its group.
    pub index: usize,
    pub command: Option<&'a str>,
}

/// Every handler in `settings`: first ours, then the others.
pub fn partition(settings: &Value, is_ours: IsOurs) -> (Vec<Handler<'_>>, Vec<Handler<'_>>) {
    let mut found = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (group_index, group) in items(groups).iter().enumerate() {
            for (index, handler) in items(&group["hooks"]).iter().enumerate() {
                found.push(Handler {
                    event,
                    group,
                    group_index,
                    index,
                    command: handler["command"].as_str(),
                });
            }
        }
    }
    found
        .into_iter()
        .partition(|handler| handler.command.is_some_and(is_ours))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Whether our hooks in `settings` are exactly `groups`.
pub fn holds_exactly(settings: &Value, groups: &[HookEntry], is_ours: IsOurs) -> bool {
    let (ours, _) = partition(settings, is_ours);
    let is_present = |(event, group): &HookEntry| {
        ours.iter()
            .any(|handler| handler.event == *event && handler.group == group)
    };
    ours.len() == groups.len() && groups.iter().all(is_present)
}
