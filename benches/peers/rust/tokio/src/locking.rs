//! The workloads that compute under locks, and sometimes hold them across an await.

use crate::runtime::spawn;
use crate::tasks::{gather, requeue};
use crate::threaded_tasks::Counter;
use contract::task::work;
use std::ops::DerefMut;
use tokio::sync::{Mutex, RwLock};

const CLIENTS: u64 = 32;

impl Counter for Mutex<u64> {
    fn hold(&self) -> impl Future<Output = impl DerefMut<Target = u64> + Send> + Send {
        self.lock()
    }
}

#[derive(Default)]
#[repr(align(64))]
struct Account<Lock>(Lock);

async fn deposit<Lock: Counter>(accounts: &[Account<Lock>; 4], first: u64, end: u64) -> u64 {
    for index in (first..end).step_by(CLIENTS as usize) {
        let amount = work(index, 4);
        let mut balance = accounts[amount as usize % accounts.len()].0.hold().await;
        *balance += work(amount, 1);
        if index % 7 == 0 {
            requeue().await;
        }
    }
    0
}

pub async fn accounts<Lock: Counter>(count: u64) -> u64 {
    let accounts: &[Account<Lock>; 4] = Box::leak(Box::default());
    let mut sum = gather(CLIENTS, |first| spawn(deposit(accounts, first, count))).await;
    for account in accounts {
        sum += *account.0.hold().await;
    }
    sum
}

async fn use_cache(first: u64, end: u64) -> u64 {
    static LOCK: RwLock<()> = RwLock::const_new(());
    let mut sum = 0;
    for index in (first..end).step_by(CLIENTS as usize) {
        sum += work(index, 1);
        if index % 61 == 0 {
            let _writing = LOCK.write().await;
            requeue().await;
            sum += work(index, 3);
        } else {
            let _reading = LOCK.read().await;
            sum += work(index, 3);
        }
    }
    sum
}

pub async fn cache(count: u64) -> u64 {
    gather(CLIENTS, |first| spawn(use_cache(first, count))).await
}
