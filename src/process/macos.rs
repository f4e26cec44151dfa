//! Facts about a process on macOS, which has no `/proc`. Each is `None` once the process has ended.

use std::ffi::OsString;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

/// The most that `KERN_PROCARGS2` can give, which is the system's limit on a command line.
const MAX_ARGUMENT_BYTES: usize = 1 << 20;

/// The moment at which a process started, to the microsecond.
pub fn start_time(process: u32) -> Option<String> {
    let info = bsd_info(process).filter(|info| info.pbi_status != libc::SZOMB)?;
    Some(format!(
        "{}.{:06}",
        info.pbi_start_tvsec, info.pbi_start_tvusec
    ))
}

pub fn parent(process: u32) -> Option<u32> {
    bsd_info(process)
        .map(|info| info.pbi_ppid)
        .filter(|&parent| parent > 0)
}

/// A process's arguments, each ending in a NUL.
pub fn command_line(process: u32) -> Option<Vec<u8>> {
    let mut name = [
        libc::CTL_KERN,
        libc::KERN_PROCARGS2,
        i32::try_from(process).ok()?,
    ];
    let mut buffer = vec![0_u8; MAX_ARGUMENT_BYTES];
    let mut length = buffer.len();
    // SAFETY: `name` and `buffer` are valid for the lengths that are passed with them.
    let status = unsafe {
        let (name, buffer) = (name.as_mut_ptr(), buffer.as_mut_ptr().cast());
        libc::sysctl(name, 3, buffer, &mut length, std::ptr::null_mut(), 0)
    };
    if status != 0 {
        return None;
    }
    // The buffer holds the number of arguments, the program's path, NULs as padding, the arguments
    // and then the environment.
    let (count, rest) = buffer.get(..length)?.split_first_chunk()?;
    let count = usize::try_from(i32::from_ne_bytes(*count)).ok()?;
    let after_path = &rest[memchr::memchr(0, rest)?..];
    let arguments = &after_path[after_path.iter().position(|&byte| byte != 0)?..];
    let arguments = arguments.split_inclusive(|&byte| byte == 0).take(count);
    Some(arguments.flatten().copied().collect())
}

/// The file of the program that a process runs, unless an upgrade has deleted it.
pub fn executable(process: u32) -> Option<PathBuf> {
    let mut path = vec![0_u8; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    let process = i32::try_from(process).ok()?;
    // SAFETY: `path` is valid for the length that is passed with it.
    let length =
        unsafe { libc::proc_pidpath(process, path.as_mut_ptr().cast(), path.len() as u32) };
    path.truncate(usize::try_from(length).ok().filter(|&length| length > 0)?);
    Some(PathBuf::from(OsString::from_vec(path))).filter(|path| path.exists())
}

/// macOS does not say cheaply whether a process's threads are running, so a live one counts as
/// busy.
pub fn is_busy(process: u32) -> bool {
    start_time(process).is_some()
}

fn bsd_info(process: u32) -> Option<libc::proc_bsdinfo> {
    let process = i32::try_from(process).ok()?;
    let size = size_of::<libc::proc_bsdinfo>() as i32;
    let mut info = MaybeUninit::<libc::proc_bsdinfo>::zeroed();
    // SAFETY: `info` has room for `size` bytes, and holds only numbers, for which any bytes will
    // do.
    unsafe {
        let buffer = info.as_mut_ptr().cast();
        let written = libc::proc_pidinfo(process, libc::PROC_PIDTBSDINFO, 0, buffer, size);
        (written == size).then(|| info.assume_init())
    }
}
