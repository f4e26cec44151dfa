# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_ctxsup_global_optspecs
    string join \n h/help V/version
end

function __fish_ctxsup_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_ctxsup_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_ctxsup_using_subcommand
    set -l cmd (__fish_ctxsup_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c ctxsup -n "__fish_ctxsup_needs_command" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -s V -l version -d 'Print version'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "run" -d 'Run an agent in a managed tmux pane'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "sessions" -d 'List the sessions, or show what one was given, when and why'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "ls" -d 'List the sessions, or show what one was given, when and why'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "top" -d 'Watch, answer and merge the sessions; Enter attaches'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "attach" -d 'Show a running session in this terminal'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "resume" -d 'Reopen a session\'s conversation, with its appends and its ledger'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "fork" -d 'Start a new session from another\'s conversation'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "diff" -d 'Show a session\'s work since it branched, new files included'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "merge" -d 'Merge a session\'s branch into the one that it came from, and clean up'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "worktrees" -d 'List the worktrees that ctxsup made, also those whose session is gone'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "stop" -d 'End a session\'s agent'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "rm" -d 'Forget a session and its history'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "send" -d 'Submit a prompt, once the agent can take one'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "answer" -d 'Pick a choice in the dialog that a session waits in'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "wait" -d 'Wait until the turn ends or the agent needs you, and print its status'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "capture" -d 'Print the last reply of a session\'s agent'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "pin" -d 'Send docs with the next prompt of a session, or of all in the repository'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "mute" -d 'Keep docs or a step out of a session, or of all in the repository'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "select" -d 'Show what a prompt would be given in a new conversation'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "docs" -d 'Show the project\'s docs by role, and what was left out and why'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "rules" -d 'List each rule and step, with when it applies and the line that says so'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "remember" -d 'Save a rule that then holds for every agent and session'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "forget" -d 'Remove a remembered rule'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "learn" -d 'Have a model propose rules from what you typed in past conversations'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "index" -d 'List the project\'s docs in index.json, and build the search caches'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "eval" -d 'Score doc selection against a file of labelled prompts'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "discover" -d 'List your agents, commands, skills and output styles'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "install" -d 'Add the hook to an agent\'s settings, for use without `run`'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "uninstall" -d 'Take the hook out of an agent\'s settings'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "doctor" -d 'Check tmux, the agents, the config, the docs and the DB, and say how to mend what is wrong'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "completions" -d 'Print a completion script for a shell'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "hook" -d 'Answer an agent\'s hook: the payload on stdin, the reply on stdout'
complete -c ctxsup -n "__fish_ctxsup_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand run" -l name -d 'A name for the session [default: its branch\'s, or the agent\'s with a number]' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand run" -l worktree -d 'Work in a git worktree of this branch; either is made if it is missing' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand run" -l via -d 'How docs reach the model' -r -f -a "auto\t'The CLI\'s hook where it has one, else tmux'
hook\t'The CLI\'s hook, or an error'
tmux\t'Pasted after the prompt, through tmux (codex only)'"
complete -c ctxsup -n "__fish_ctxsup_using_subcommand run" -l append-system-prompt -d 'Add instructions for this session only; repeat to add more, in order' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand run" -l append-template -d 'Add a named template: `security`, `performance` or one of your own' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand run" -l session-restore -d 'Add an earlier session\'s appends again' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand run" -l system-prompt -d 'Replace the agent\'s own system prompt; it still loads its instruction files' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand run" -l conflict-mode -d 'What to do when an append contradicts earlier instructions' -r -f -a "warn\t'Warn, and go on'
force\t'Only write it to the log'
silent\t'Do not check'"
complete -c ctxsup -n "__fish_ctxsup_using_subcommand run" -l conflict-check -d 'What looks for contradictions [default: selector.conflict_check in the config, else rules]' -r -f -a "rules\t'Rules of English, on this machine'
model\t'The selector\'s server if one is set, else the agent\'s own cheap model'"
complete -c ctxsup -n "__fish_ctxsup_using_subcommand run" -s d -l detach -d 'Leave the session in the background, and print its id'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand run" -l force -d 'The same as --conflict-mode force'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand run" -l dry-run -d 'Show the base and appended instructions, and start nothing'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand run" -l json -d 'Print the dry run as JSON'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand run" -l verbose -d 'Show token estimates, and the repeated sentences that were left out'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand run" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand sessions" -l json -d 'Print JSON'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand sessions" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand ls" -l json -d 'Print JSON'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand ls" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand top" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand attach" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand resume" -l all -d 'Reopen, in the background, the sessions that a reboot or a killed tmux server ended'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand resume" -s d -l detach -d 'Leave the session in the background, and print its id'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand resume" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand fork" -l name -d 'A name for the session [default: its branch\'s, or the agent\'s with a number]' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand fork" -l worktree -d 'Work in a git worktree of this branch; either is made if it is missing' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand fork" -s d -l detach -d 'Leave the session in the background, and print its id'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand fork" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand diff" -l stat -d 'Show only how much each file has changed'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand diff" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand merge" -s m -l message -d 'The commit\'s message [default: git\'s; for a squash, the branch\'s own]' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand merge" -l squash -d 'Make one commit of the branch'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand merge" -l keep -d 'Leave the session, its worktree and its branch as they are'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand merge" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand worktrees" -l json -d 'Print JSON'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand worktrees" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand stop" -l all -d 'Stop every session that `run`, `resume` or `fork` started'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand stop" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand rm" -l ended -d 'Forget every session that has ended'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand rm" -s f -l force -d 'Stop the session first if it is running'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand rm" -l worktree -d 'Also remove its worktree if that is clean, and its branch if that is merged. For a worktree whose session is gone, give the branch'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand rm" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand send" -l timeout -d 'Give up if the agent cannot take a prompt within this time' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand send" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand answer" -l question -d 'Answer only if this is still the question, as `sessions --json` gave it' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand answer" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand wait" -l timeout -d 'Fail if an agent is still at work after this time' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand wait" -l any -d 'Return as soon as one of the sessions is no longer at work'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand wait" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand capture" -l screen -d 'Print what the session\'s pane shows, in place of the reply'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand capture" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand pin" -l repository -d 'For every session in this repository, now and later'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand pin" -l undo -d 'Leave the doc to the ranking again'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand pin" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand mute" -l repository -d 'For every session in this repository, now and later'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand mute" -l undo -d 'Leave the doc to the ranking again'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand mute" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand select" -l agent -d 'The agent, since none is sent the files that it loads by itself' -r -f -a "claude\t''
gemini\t''
codex\t''"
complete -c ctxsup -n "__fish_ctxsup_using_subcommand select" -l index -d 'Take the project\'s docs from this index.json' -r -F
complete -c ctxsup -n "__fish_ctxsup_using_subcommand select" -l explain -d 'Show why each doc was taken or left'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand select" -l json -d 'Print JSON, with the text that would be injected'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand select" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand docs" -l all -d 'List every doc, in place of folding long lists by folder'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand docs" -l check -d 'Fail if a rule names a deleted path or a missing task, or has a glob that matches nothing'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand docs" -l json -d 'Print JSON'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand docs" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand rules" -l agent -d 'The agent, since none is sent a passage of the files that it loads by itself' -r -f -a "claude\t''
gemini\t''
codex\t''"
complete -c ctxsup -n "__fish_ctxsup_using_subcommand rules" -l json -d 'Print JSON'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand rules" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand remember" -l paths -d 'Only for the files that match, from the project\'s root' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand remember" -l before -d 'Only before this action' -r -f -a "edit\t'The first change to code'
test\t'Creating or changing a test'
dependency\t'Adding a dependency'
branch\t'Creating a branch'
commit\t'A commit'
pr\t'A push, or opening or editing a pull request'
review\t'Reviewing a pull request'"
complete -c ctxsup -n "__fish_ctxsup_using_subcommand remember" -l run -d 'A command that must have run by then [default action: commit]' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand remember" -l shared -d 'Write it to .ctxsup/rules/, for the team'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand remember" -l global -d 'Let it hold in all your projects'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand remember" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand forget" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand learn" -l agent -d 'The CLI whose model is asked, unless the selector is a server [default: the first installed]' -r -f -a "claude\t''
gemini\t''
codex\t''"
complete -c ctxsup -n "__fish_ctxsup_using_subcommand learn" -l yes -d 'Agree to the call to the model. Each proposal still needs your answer'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand learn" -l json -d 'Print the proposals as JSON, and save nothing'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand learn" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand index" -s o -l output -d 'Where to write the index, or - to print it and build no cache [default: .ctxsup/index.json]' -r -F
complete -c ctxsup -n "__fish_ctxsup_using_subcommand index" -l check -d 'Write nothing, and fail if the index is out of date'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand index" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand eval" -l agent -d 'The agent, since none is sent the files that it loads by itself' -r -f -a "claude\t''
gemini\t''
codex\t''"
complete -c ctxsup -n "__fish_ctxsup_using_subcommand eval" -l min-f1 -d 'Fail if F1 is lower' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand eval" -l min-quiet -d 'Fail if a lower share of the prompts that need no doc get none' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand eval" -l min-score -d 'Fail if the conversations\' score is lower' -r
complete -c ctxsup -n "__fish_ctxsup_using_subcommand eval" -l json -d 'Print JSON, with each case\'s selection'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand eval" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand discover" -l agent -d 'The CLI whose resources to list' -r -f -a "claude\t''
gemini\t''
codex\t''"
complete -c ctxsup -n "__fish_ctxsup_using_subcommand discover" -l json -d 'Print JSON'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand discover" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand install" -l project -d 'Change this project\'s settings, which its team shares, and not your own'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand install" -l dry-run -d 'Show the lines that would change, and write nothing'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand install" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand uninstall" -l project -d 'Change this project\'s settings, which its team shares, and not your own'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand uninstall" -l dry-run -d 'Show the lines that would change, and write nothing'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand uninstall" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand doctor" -l call -d 'Put one small question to the selector\'s model, as a session of this agent would' -r -f -a "claude\t''
gemini\t''
codex\t''"
complete -c ctxsup -n "__fish_ctxsup_using_subcommand doctor" -l json -d 'Print JSON'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand doctor" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand completions" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand hook" -l index -d 'Take the project\'s docs from this index.json' -r -F
complete -c ctxsup -n "__fish_ctxsup_using_subcommand hook" -s h -l help -d 'Print help'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "run" -d 'Run an agent in a managed tmux pane'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "sessions" -d 'List the sessions, or show what one was given, when and why'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "top" -d 'Watch, answer and merge the sessions; Enter attaches'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "attach" -d 'Show a running session in this terminal'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "resume" -d 'Reopen a session\'s conversation, with its appends and its ledger'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "fork" -d 'Start a new session from another\'s conversation'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "diff" -d 'Show a session\'s work since it branched, new files included'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "merge" -d 'Merge a session\'s branch into the one that it came from, and clean up'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "worktrees" -d 'List the worktrees that ctxsup made, also those whose session is gone'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "stop" -d 'End a session\'s agent'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "rm" -d 'Forget a session and its history'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "send" -d 'Submit a prompt, once the agent can take one'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "answer" -d 'Pick a choice in the dialog that a session waits in'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "wait" -d 'Wait until the turn ends or the agent needs you, and print its status'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "capture" -d 'Print the last reply of a session\'s agent'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "pin" -d 'Send docs with the next prompt of a session, or of all in the repository'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "mute" -d 'Keep docs or a step out of a session, or of all in the repository'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "select" -d 'Show what a prompt would be given in a new conversation'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "docs" -d 'Show the project\'s docs by role, and what was left out and why'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "rules" -d 'List each rule and step, with when it applies and the line that says so'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "remember" -d 'Save a rule that then holds for every agent and session'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "forget" -d 'Remove a remembered rule'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "learn" -d 'Have a model propose rules from what you typed in past conversations'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "index" -d 'List the project\'s docs in index.json, and build the search caches'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "eval" -d 'Score doc selection against a file of labelled prompts'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "discover" -d 'List your agents, commands, skills and output styles'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "install" -d 'Add the hook to an agent\'s settings, for use without `run`'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "uninstall" -d 'Take the hook out of an agent\'s settings'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "doctor" -d 'Check tmux, the agents, the config, the docs and the DB, and say how to mend what is wrong'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "completions" -d 'Print a completion script for a shell'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "hook" -d 'Answer an agent\'s hook: the payload on stdin, the reply on stdout'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand help; and not __fish_seen_subcommand_from run sessions top attach resume fork diff merge worktrees stop rm send answer wait capture pin mute select docs rules remember forget learn index eval discover install uninstall doctor completions hook help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c ctxsup -n "__fish_ctxsup_using_subcommand sessions ls attach resume fork diff merge stop rm send answer wait capture pin mute" -f -a "(ctxsup session-names 2>/dev/null)"
