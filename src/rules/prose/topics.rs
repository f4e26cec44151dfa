//! Which actions a heading or a sentence is about.

use super::wording::Wording;
use crate::agent::tools::Action;

#[derive(Clone, Debug, PartialEq)]
pub enum Topic {
    /// Only a block's own words can say.
    Open,
    Actions(Vec<Action>),
    /// The way from a change to a pull request, whose steps are about several actions.
    Workflow,
    /// Not a contributor's business, though a heading below it may be.
    Aside,
    /// Not a contributor's business, whatever is below it.
    Closed,
}

pub const PULL_REQUEST: &str =
    "pull request*|pullrequest*|merge request*|pr|prs|プルリク|拉取请求|合并请求|풀 리퀘스트|пулл";
const COMMIT: &str = "commit|commits|committing|sign off|signoff|signed off|signing|sign your|dco|certificate of origin|커밋|コミット|提交信息|提交规范|提交消息|коммит";
const CHANGELOG: &str = "changelog*|change log|changeset*|news entr*|news fragment*|newsfragment*|release note*|changes entr*";
const TEST: &str = "test|tests|testing|specs|테스트|テスト|测试|тест|pruebas|testes";
const BRANCH: &str = "branch|branches|branching|브랜치|ブランチ|分支|ветк";
const DEPENDENCY: &str =
    "dependency|dependencies|vendored|vendoring|package manage*|의존성|依存|依赖";

const CLOSED: &str = "release|releases|releasing|publish*|deploy*|maintainer*|committers|security|vulnerabilit*|conduct|governance|triag*|backport*|troubleshoot*|translat*|licens*|contents|sponsor*|merging|landing|stale|stalled|abandoned|benchmark*|fuzz*|paid|payment*|funding|bount*";
const ASIDE: &str = "issue|issues|bug|bugs|report*|feature request*|suggest*|question*|help|support|community|communication|contact|install*|setup|set up|setting up|prerequisite*|environment|fork*|clon*|windows|docker|debug*|faq|thank*|acknowledg*|credits|resources|architecture|structure|overview|ci|continuous integration|github actions";
const WORKFLOW: &str = "submit*|submission*|patch|patches|push|pushing|workflow|making changes|make changes|making a change|your changes|code changes|how to contribute|contributing|contribute|contributions|contribution|git|checklist|development process|sending|proposing|etiquette|기여|贡献|貢献";
const STYLE: &str = "code style|coding|style|styles|styleguide*|convention*|naming|code guidelines|code standards|컨벤션|代码规范|代码风格|規約";

/// The topic of the text under `headings`, in a doc whose own topic is `of_doc`. The second value
/// says whether the nearest heading itself gives it.
pub fn of_headings(headings: &[String], of_doc: &Topic) -> (Topic, bool) {
    let mut topic = (of_doc.clone(), headings.is_empty());
    for heading in headings {
        topic = match (of_heading(heading), topic.0) {
            (Topic::Closed, _) | (_, Topic::Closed) => return (Topic::Closed, false),
            (Topic::Open, above) => (above, false),
            // "Naming" under "Tests" is about tests.
            (Topic::Actions(own), Topic::Actions(above))
                if own == [Action::Edit] || above == [Action::Review] =>
            {
                (Topic::Actions(above), true)
            }
            (own, _) => (own, true),
        };
    }
    topic
}

pub fn of_heading(heading: &str) -> Topic {
    let words = Wording::of(heading);
    let is_about_changes = words.has(PULL_REQUEST) || words.has("patch*|fix*|code");
    // A heading in the reader's own voice is a problem that some reader has had.
    let is_a_problem = words.starts_with("my|i didnt|i did not|i cant|i forgot|i get|i got");
    if is_a_problem
        || (words.without("release note|release notes").has(CLOSED)
            && !words.has("committing|commit"))
    {
        return Topic::Closed;
    } else if words.has("review|reviewing|reviews|reviewer*")
        && !words.has("process|after|before|get*|your|respond*|address*|wait*|request|for review")
    {
        return Topic::Actions(vec![Action::Review]);
    }
    let mut actions = Vec::new();
    let is_set_up = words.has("install*|setup|set up|setting up|prerequisite*|environment");
    for (phrases, action) in [
        (COMMIT, Action::Commit),
        (BRANCH, Action::Branch),
        (TEST, Action::Test),
        (DEPENDENCY, Action::Dependency),
        (CHANGELOG, Action::Pr),
    ] {
        if words.has(phrases) && !is_set_up {
            actions.push(action);
        }
    }
    if !actions.is_empty() {
        actions.extend(words.has(PULL_REQUEST).then_some(Action::Pr));
        Topic::Actions(actions)
    } else if words.has(ASIDE) && !is_about_changes {
        Topic::Aside
    } else if words.has(PULL_REQUEST) || words.has(WORKFLOW) {
        Topic::Workflow
    } else if words.has("ai|llm|llms|assisted|generative|documentation|docs") {
        Topic::Actions(vec![Action::Pr])
    } else if words.has(STYLE) {
        Topic::Actions(vec![Action::Edit])
    } else if words.has("lint*|format*|code quality|checks") {
        Topic::Actions(vec![Action::Commit])
    } else {
        Topic::Open
    }
}

/// The actions that a sentence tells its reader something about.
pub fn of_sentence(words: &Wording) -> Vec<Action> {
    let is_about_tests = words.has("test|tests|spec|specs|testing|coverage")
        && words.has("write|writing|add|adding|added|include*|accompan*|need|needs|provide|cover*|mock*|fixture*|new|regression|table driven|assert*|live|located|go in");
    let is_about_dependencies = words.has("package manage*")
        || (words.has("dependency|dependencies") && words.has("add|adding|new|introduc*|minimal|minimize|avoid|unused|pin|pinned|vendor*|third party"));
    let about = [
        (Action::Test, is_about_tests),
        (Action::Dependency, is_about_dependencies),
        (
            Action::Branch,
            words.has(BRANCH)
                && words.has(
                    "name|names|named|naming|create|new|feature|topic|base|prefix*|off|checkout|which|target*",
                ),
        ),
        (
            Action::Commit,
            words.without("pre commit").has(COMMIT) || words.has("co authored|git add"),
        ),
        (
            Action::Pr,
            words.has(PULL_REQUEST)
                || words.has(CHANGELOG)
                || words.has("force push*|pushing|push to|submitting"),
        ),
    ];
    about
        .into_iter()
        .filter_map(|(action, is_about)| is_about.then_some(action))
        .collect()
}

/// Whether a sentence tells its reader what to do, and does not just describe or welcome.
pub fn is_directive(words: &Wording) -> bool {
    const IMPERATIVES: &str = "add|base|check|create|describe|do|document|explain|fill|follow|format|give|include|keep|limit|link|make|mention|name|place|prefix|provide|put|rebase|reference|run|sign|squash|start|target|update|use|write|commit|only|no";
    words.starts_with(IMPERATIVES)
        || words.has("must|should|always|never|please|dont|do not|ensure|make sure|be sure|require*|need|needs|avoid|prefer*|expect*|try to|remember|we use|we follow|not accept*|be closed|be rejected|해야|주세요|ください|必须|请|должн")
}
