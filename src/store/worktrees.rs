//! The worktrees that sessions were started in.
