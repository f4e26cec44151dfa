//! The word lists: grammar words, synonyms, tags, and values that exclude one another.
//!
//! Lists are split at commas, and synonyms at `|`. Any inflection of a word matches.

use super::grammar::{Bound, Class, Firmness, LightVerb, Link, Tag};

#[rustfmt::skip]
pub const GRAMMAR: &[(Class, &str)] = &[
    (Class::Filler, "please,simply,do,does,did,there,ever,really,also note,note that,remember,\
        remember to,make sure,make sure to,make sure that,be sure to,ensure,ensure that,\
        go ahead and,for this session,in this session,this session,for now,from now on,\
        going forward,at all,for any reason,in this project,in this repo,in this repository,\
        in this codebase,for this project,do not forget to,never forget to,let us,i want,\
        i want you to,strictly,absolutely"),
    (Class::Emphasis, "important,critical"),
    (Class::Just, "just"),
    (Class::Person, "we,you,i"),
    (Class::Stop, "stop"),
    (Class::Article, "a,an,the,this,these,those,our,your,my,its,their"),
    (Class::All, "all,every,each,any,everything,anything,everywhere,anywhere,throughout,\
        every single"),
    (Class::Freely, "freely,liberally,whatever,whichever,wherever,as needed,as you like,\
        as you see fit,at will,whenever you like,whenever you want,wherever you like,\
        as much as you like,on your own,regardless"),
    (Class::Unattended, "auto,automatically,autonomously"),
    (Class::Not(Firmness::Strong), "never,under no circumstances,at no point"),
    (Class::Not(Firmness::Plain), "not,no,nor,neither,none,nothing,nobody,no one,no longer,\
        no more,refrain from,❌,🚫"),
    (Class::Not(Firmness::Soft), "avoid,stay away from,steer clear of"),
    (Class::Skip, "skip,bypass,omit,leave out,leave off,ignore,disable,turn off,switch off,\
        do not bother,do not bother with,forget about,suppress,exclude"),
    (Class::Banned, "forbidden,prohibited,banned,disallowed,not allowed,not permitted,\
        never allowed,not acceptable,never acceptable,unacceptable,not ok,not okay,not welcome,\
        discouraged"),
    (Class::UpToDate, "up to date,in sync"),
    (Class::Untouched, "untouched,alone,unchanged,unmodified,as is,intact,off limits,frozen,\
        read only"),
    (Class::Waived, "no need to,no need for,do not need to,do not have to,does not need to,\
        does not have to,need not,not required,not needed,not necessary,unnecessary,\
        do not worry about"),
    (Class::Modal(Firmness::Strong), "always,must,mandatory,at all times,without exception,\
        every time,no exceptions"),
    (Class::Modal(Firmness::Plain), "should,shall,will,have to,need to,ought to"),
    (Class::Modal(Firmness::Soft), "try to,aim to,aim for,ideally,preferably,generally,usually,\
        consider,by default"),
    (Class::Modal(Firmness::Hedged), "where possible,when possible,if possible,whenever possible,\
        wherever possible,where you can,when you can,if you can,where practical"),
    (Class::Modal(Firmness::May), "may,can,feel free to,fine,ok,okay,allowed,allowed to,permitted,\
        acceptable,welcome,free to,do not hesitate to,encouraged"),
    (Class::Be, "is,are,be,was,were,been,am,stay,remain"),
    (Class::Light(LightVerb::Use), "use,stick to,stick with,rely on,go with,switch to,adopt,\
        follow,default to,reach for"),
    (Class::Light(LightVerb::Prefer), "prefer,favor,favour,choose,opt for"),
    (Class::Light(LightVerb::Make), "write,written,add,include,create,make,made,provide,give,\
        introduce"),
    (Class::Light(LightVerb::Need), "need,require,have,has,get,come with"),
    (Class::Light(LightVerb::Keep), "keep,kept,leave,preserve,retain"),
    (Class::Link(Link::In), "in,inside,within,across"),
    (Class::Link(Link::On), "on,at,against"),
    (Class::Link(Link::Under), "under,below"),
    (Class::Link(Link::To), "to,into,onto"),
    (Class::Link(Link::From), "from,out of,off"),
    (Class::Link(Link::For), "for,per"),
    (Class::Link(Link::Of), "of"),
    (Class::Link(Link::As), "as"),
    (Class::Link(Link::With), "with,via,through,along with,together with"),
    (Class::Link(Link::By), "by"),
    (Class::Link(Link::Near), "next to,beside,alongside"),
    (Class::Link(Link::When), "when,whenever,while,during,where"),
    (Class::Link(Link::If), "if,as long as,provided that,in case"),
    (Class::Link(Link::Before), "before,prior to,ahead of"),
    (Class::Link(Link::After), "after,once,as soon as"),
    (Class::Link(Link::Until), "until,till"),
    (Class::Link(Link::Without), "without"),
    (Class::Link(Link::Unless), "unless,except,except for,except in,except when,other than,\
        apart from,outside,outside of"),
    (Class::Link(Link::That), "that,which,who,whose,about,why,how,what,whether"),
    (Class::Link(Link::Even), "even,even if,even when,even for,even in,no matter"),
    (Class::Link(Link::Because), "because,since,so that,such as,like,e.g,for example"),
    (Class::Link(Link::Instead), "instead of,rather than,in place of,in favor of,in favour of"),
    (Class::Over, "over"),
    (Class::Bound(Bound::Upper), "at most,up to,no more than,not more than,no longer than,\
        less than,fewer than,shorter than,max,maximum,limit,cap,or less,or fewer"),
    (Class::Bound(Bound::Lower), "at least,minimum,min,more than,longer than,exceed,above,or more,\
        or later,and later,or newer,and newer,or higher,and above,or above,and up"),
    (Class::And, "and,&"),
    (Class::Or, "or"),
    (Class::Break, ";,—,–,-,--,but,so,however"),
    (Class::Then, "then,afterwards,afterward,later"),
    (Class::Only, "only,exclusively,solely"),
    (Class::Also, "also,too,as well,additionally,both,either"),
    (Class::Pronoun, "it,them,they,ones,otherwise,instead,such,here"),
];

/// Words that are close enough for two instructions to be about the same thing. A group that starts
/// with a word of an earlier group joins that group.
pub const SYNONYMS: &str = "edit|change|touch|update|rewrite|overwrite|amend|patch|tweak,delete|\
        drop|erase|strip|wipe|purge|get rid of|clean up,dependency|package|library|crate|gem,ask|\
        approval|approve|permission|confirm|confirmation|consent|signoff|sign off|check with|\
        check in with|go ahead|told|authorization,test|test suite,lint|linter,format|formatter,\
        comment|inline comment,doc comment|docstring|jsdoc|javadoc,secret|credential,commit|\
        check in,deploy|ship|roll out,log|print,explain|explanation,summary|summarize|summarise|\
        recap,apology|apologize|apologise,mock|stub|fake,throw|raise,function|method,store|save|\
        persist,show|display|expose|reveal|leak|disclose,id|identifier,upgrade|bump,catch|rescue,\
        fetch|download,validate|sanitize|sanitise,code|implementation|source code,type hint|\
        annotate,open|submit,check|verify|verification,guess|speculate,external|third party,\
        directly|straight,hook|git hook|pre commit|pre push,review|reviewer,refactor|restructure,\
        answer|reply|respond|response,manually|by hand,edit|modify|alter,delete|remove,\
        pull request|pr,directory|folder|dir,repository|repo,documentation|docs,dependency|dep,\
        configuration|config,database|db,environment variable|env var,character|char,run|execute,\
        start|begin,live|located|reside,type hint|type annotation,doc comment|\
        documentation comment,force push,application|app,parameter|param,behaviour|behavior,\
        colour|color,licence|license,log in|login,rate limit,send|sent,build|built,show|shown,\
        throw|thrown,hide|hidden,catch|caught,bug fix|bugfix,filename|file name,end to end|e2e,ci|\
        continuous integration,hardcode|hard code,rollback|roll back,frontend|front end,backend|\
        back end,indent|indentation,0|zero,1|one,2|two,3|three,4|four,5|five,6|six,7|seven,8|\
        eight,9|nine,10|ten,%|percent";

#[rustfmt::skip]
pub const TAGS: &[(Tag, &str)] = &[
    (Tag::Verb, "run,edit,delete,commit,push,force push,merge,rebase,squash,deploy,ask,mock,log,\
        throw,catch,return,call,import,export,store,put,place,live,go,belong,install,upgrade,bump,\
        pin,format,indent,name,sort,wrap,answer,explain,summarize,document,validate,check,review,\
        open,close,fix,refactor,rename,move,copy,read,send,show,start,end,build,publish,release,\
        generate,cache,retry,support,accept,listen,target,expire,happen,set,wait,report,tell,\
        mention,translate,handle,encrypt,expose,share,hardcode,apply,enable,sign,tag,serve,host,\
        contain,work,proceed,continue,assume,guess,replace,reuse,split,prefix,suggest,propose,\
        apologize,download,plan,define,sanitize,escape,reformat,regenerate,bump,swallow,rotate,\
        hash,lint,block,turn,access,stage"),
    (Tag::Vague, "new,existing,file,code,project,repository,codebase,directory,work,thing,stuff,\
        way,time,today,own,now,currently,actually,very,fully,yourself,directly,straight,\
        explicitly,prior,first,me,us,user's,proper,style,convention,version,value,statement,\
        keyword,block,kind,sort of,additional,extra,other,more,some,immediately,right away,done,\
        finish,yet,still,anymore,step,task,question,completely,entirely,exactly,long as"),
    (Tag::NeutralVerb, "start,end,set,name,format,apply,define,declare,install,run,open,answer,\
        call,pin,wrap,work,store,manage,build,handle,go,put,place,live,target,spell,express,serve,\
        host,happen,listen,enable,wait,let,allow"),
    (Tag::Approval, "ask,review"),
    (Tag::Locates, "live,put,place,store,go,belong,host,listen,pin,log,set,define,track,send"),
    (Tag::Removes, "delete"),
    (Tag::NonExclusive, "support,accept,contain,offer,handle,expose,work,compatible,available,\
        test,import,see,look,focus,check,review,fix,document,mention"),
    (Tag::Repeatable, "run,check,lint,format,build,pull,validate,review,ask,read"),
    (Tag::NumberedItem, "issue,ticket,step,pull request,phase,item,chapter,section,bug,rule,page"),
    (Tag::ProjectPart, "frontend,backend,server,client,mobile,legacy,example,bad,wrong,incorrect,\
        deprecated,old,anti,mistake"),
    (Tag::Label, "rule,note,constraint,warning,reminder,style,guideline,general,instruction,tip,\
        caution,policy,requirement"),
    (Tag::Yields, "return,answer,format,store,target,output,name,prefix,encode,serialize,branch,\
        sort"),
    (Tag::Measure, "length,long,width,wide,size,character,column,number,count,total,port"),
    (Tag::Revokes, "disregard,override,forget,previous,earlier,instruction,exception,scratch,\
        cancel,revoke"),
    (Tag::Adverb, "manually,yourself,straight,again,together,separately"),
    (Tag::Resides, "live"),
    (Tag::Folder, "directory"),
    (Tag::Unit, "millisecond,second,minute,hour,day,week,month,year,kb,mb,gb"),
    (Tag::Changes, "edit,delete,regenerate,bump,upgrade,reformat,rename,move,refactor,fix,replace"),
    (Tag::Manner, "style,format,convention,flavor,flavour"),
    (Tag::Number, "0,1,2,3,4,5,6,7,8,9,10"),
    (Tag::Job, "management,manager,framework,runner,request,state,date,storage,access,queue,ci,\
        authentication"),
];

/// Pairs of vague words that tell two instructions apart when each has one of them: a rule for
/// "new files" does not conflict with one for "existing files".
pub const CONTRASTS: [[&str; 2]; 2] = [["new", "existing"], ["file", "directory"]];

/// What the values of a family are, which decides when naming one counts as choosing it.
#[derive(Clone, Copy, PartialEq)]
pub enum ValueKind {
    /// Tools and conventions, such as "pnpm" or "tabs". To name one is to choose it.
    Convention,
    /// Languages, platforms and the like. These often only say where a rule applies: "in Python".
    Platform,
    /// Adjectives, which are a choice only when they describe what is to be made.
    Adjective,
}

/// Families of values that exclude one another. Each row has the kind, the values, and the words
/// that go without saying once a value is named: "use tabs" means "indent with tabs".
#[rustfmt::skip]
pub const FAMILIES: &[(ValueKind, &str, &str)] = &[
    (ValueKind::Convention, "tab,space", "indent,width,character"),
    (ValueKind::Convention, "camelcase|camel case,snake_case|snake case,pascalcase|pascal case,\
        kebab case,title case,sentence case,upper_case|upper_snake_case|screaming_snake_case|\
        uppercase|upper case,lowercase|lower case", "name"),
    (ValueKind::Convention, "npm,pnpm,yarn,bun", "package,manager,management,script,command,\
        javascript"),
    (ValueKind::Convention, "pip,uv,poetry,pipenv,conda,pdm", "package,manager,management,python,\
        environment"),
    (ValueKind::Convention, "maven,gradle,bazel", "tool,system"),
    (ValueKind::Convention, "pytest,unittest,nose", "test,framework,runner"),
    (ValueKind::Convention, "jest,vitest,mocha,jasmine,ava", "test,framework,runner"),
    (ValueKind::Convention, "rspec,minitest", "test,framework,runner"),
    (ValueKind::Convention, "playwright,cypress,selenium,puppeteer", "test,framework,runner"),
    (ValueKind::Convention, "prettier,biome,dprint", "format"),
    (ValueKind::Convention, "eslint,tslint,oxlint", "lint"),
    (ValueKind::Convention, "webpack,vite,rollup,esbuild,parcel", "bundle,bundler"),
    (ValueKind::Convention, "react,vue,angular,svelte", "framework,frontend,ui"),
    (ValueKind::Convention, "django,flask,fastapi,rails,laravel", "framework,backend"),
    (ValueKind::Convention, "redux,zustand,mobx,jotai", "state,management"),
    (ValueKind::Convention, "tailwind,css module,styled component,sass|scss,bootstrap", "css,\
        class"),
    (ValueKind::Convention, "github action,jenkins,circleci,gitlab ci,travis,buildkite", "ci,\
        pipeline"),
    (ValueKind::Convention, "esm|es module,commonjs|cjs", "module,syntax"),
    (ValueKind::Convention, "lf,crlf", "line,ending"),
    (ValueKind::Convention, "utf 8|utf8,utf 16,latin 1,ascii", "encode"),
    (ValueKind::Convention, "utc,local time|local timezone", "zone,timezone,user"),
    (ValueKind::Convention, "metric,imperial", "unit,system"),
    (ValueKind::Convention, "celsius,fahrenheit", "degree"),
    (ValueKind::Convention, "british|uk,american", "english,spell"),
    (ValueKind::Convention, "imperative,past tense,present tense", "mood"),
    (ValueKind::Convention, "active voice,passive voice", ""),
    (ValueKind::Convention, "first person,second person,third person", ""),
    (ValueKind::Convention, "bullet|bullet point|bulleted list,prose|paragraph,\
        numbered list", "plain"),
    (ValueKind::Convention, "mit,apache,gpl,bsd,agpl", "licence"),
    (ValueKind::Convention, "english,german,french,spanish,italian,portuguese,dutch,polish,\
        russian,japanese,chinese,korean,swedish,turkish,arabic,hindi", "language"),
    (ValueKind::Platform, "postgresql|postgres,mysql,sqlite,mongodb|mongo,mariadb,dynamodb,oracle,\
        sql server,s3", "database"),
    (ValueKind::Platform, "redis,memcached", "cache"),
    (ValueKind::Platform, "python,javascript|js,typescript|ts,rust,golang,java,kotlin,swift,ruby,\
        php,c++,c#,scala,elixir,bash,zsh,powershell", "language,plain"),
    (ValueKind::Platform, "json,xml,yaml|yml,toml,csv,protobuf,markdown,html,plain text,\
        restructuredtext", "format"),
    (ValueKind::Platform, "rest,graphql,grpc,soap", "api"),
    (ValueKind::Platform, "aws,gcp|google cloud,azure,heroku,vercel,netlify", "cloud"),
    (ValueKind::Platform, "linux,window,macos,android,ios", ""),
    (ValueKind::Platform, "production|prod,staging", "environment"),
    (ValueKind::Platform, "monday,tuesday,wednesday,thursday,friday,saturday,sunday", ""),
    (ValueKind::Platform, "hourly,daily,nightly,weekly,monthly,quarterly,yearly", ""),
    (ValueKind::Platform, "millisecond|ms,second,minute,hour,day,week,month,year", ""),
    (ValueKind::Platform, "kb|kib,mb|mib,gb|gib", ""),
    (ValueKind::Platform, "integer|int,string,uuid,float,decimal,boolean|bool", "type,increment"),
    (ValueKind::Platform, "stdout,stderr", ""),
    (ValueKind::Adjective, "short|brief|concise|terse|succinct|briefly|concisely|minimal,long|\
        detailed|verbose|thorough|lengthy|exhaustive|elaborate|in detail|in great detail|\
        in full detail|in depth|at length|comprehensive", "answer,explain,possible"),
    (ValueKind::Adjective, "small|tiny,large|big|huge", "focused"),
    (ValueKind::Adjective, "single,double,multiple|multi", "string"),
    (ValueKind::Adjective, "named,default", ""),
    (ValueKind::Adjective, "absolute,relative", "path"),
    (ValueKind::Adjective, "formal|professional|formally,casual|informal|casually|playful", "tone,\
        friendly,language"),
    (ValueKind::Adjective, "synchronous|sync|synchronously|blocking,asynchronous|async|\
        asynchronously", ""),
    (ValueKind::Adjective, "sequential|sequentially|serially|serial,parallel|concurrently", ""),
    (ValueKind::Adjective, "functional,class based|object oriented|oop", "programming"),
    (ValueKind::Adjective, "explicit,implicit|inferred", ""),
    (ValueKind::Adjective, "optimistic,pessimistic", ""),
    (ValueKind::Adjective, "eager|eagerly,lazy|lazily", ""),
    (ValueKind::Adjective, "static|statically,dynamic|dynamically", ""),
    (ValueKind::Adjective, "mutable,immutable", ""),
    (ValueKind::Adjective, "stateful,stateless", ""),
    (ValueKind::Adjective, "public,private", ""),
    (ValueKind::Adjective, "singular,plural", "noun,name"),
    (ValueKind::Adjective, "ascending,descending", "order"),
    (ValueKind::Adjective, "top,bottom", ""),
    (ValueKind::Adjective, "dark,light", ""),
    (ValueKind::Adjective, "true,false", ""),
    (ValueKind::Adjective, "sensitive,insensitive", ""),
];
