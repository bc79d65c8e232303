// faults NUMBER ERRNO PROGRAM ARGUMENT...
//
// Runs the program, and at its NUMBERth system call that changes a file either kills it (ERRNO 0) or makes that call
// fail. strace can do so too, but counts in each thread by itself. The exit code is 99 if there were not so many calls.

#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const int CALLS[] = {
    SYS_open,   SYS_openat,   SYS_openat2,   SYS_write,     SYS_writev,    SYS_pwrite64, SYS_copy_file_range,
    SYS_fsync,  SYS_syncfs,   SYS_ftruncate, SYS_fchmod,    SYS_chmod,     SYS_mkdir,    SYS_mkdirat,
    SYS_rename, SYS_renameat, SYS_renameat2, SYS_link,      SYS_linkat,    SYS_symlink,  SYS_symlinkat,
    SYS_unlink, SYS_unlinkat, SYS_rmdir,     SYS_fdatasync, SYS_fallocate, SYS_sendfile,
};
enum { COUNT = sizeof CALLS / sizeof *CALLS };

// The filter holds for this process too, which therefore makes none of those calls from here on.
static int listen_to_calls(void) {
  struct sock_filter rules[COUNT + 3] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
  for (int index = 0; index < COUNT; index++)
    rules[index + 1] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CALLS[index], COUNT - index, 0);
  rules[COUNT + 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  rules[COUNT + 2] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
  struct sock_fprog program = {COUNT + 3, rules};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
}

// Calls of the program's children do not count, nor do reads, nor writes to what is no file.
static int counts(pid_t program, const struct seccomp_notif *call) {
  char path[64];
  struct stat found;
  snprintf(path, sizeof path, "/proc/%d/task/%d", program, call->pid);
  if (stat(path, &found)) return 0;
  switch (call->data.nr) {
    case SYS_open: return (call->data.args[1] & O_CREAT) != 0;
    case SYS_openat: return (call->data.args[2] & O_CREAT) != 0;
    case SYS_write:
    case SYS_writev:
      snprintf(path, sizeof path, "/proc/%d/fd/%d", program, (int)call->data.args[0]);
      return !stat(path, &found) && S_ISREG(found.st_mode);
    default: return 1;
  }
}

int main(int count, char **words) {
  int left = atoi(words[1]), error = atoi(words[2]), listener = listen_to_calls(), status;
  if (count < 4 || listener < 0) return 98;
  pid_t program = fork();
  if (!program) _exit(execvp(words[3], words + 3));
  struct pollfd events[] = {{listener, POLLIN, 0}, {syscall(SYS_pidfd_open, program, 0), POLLIN, 0}};
  while (poll(events, 2, -1) > 0 && !events[1].revents) {
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call)) continue;
    struct seccomp_notif_resp answer = {.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    if (counts(program, &call) && --left == 0) {
      if (!error) break;
      answer = (struct seccomp_notif_resp){.id = call.id, .error = -error};
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
  if (!events[1].revents) kill(program, SIGKILL);
  waitpid(program, &status, 0);
  _exit(left > 0 ? 99 : WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}
