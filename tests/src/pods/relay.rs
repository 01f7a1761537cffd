//! A TCP relay on the node's address, which a test can make fail.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, Weak};
use std::thread;

use super::NODE_IP;

/// Only a bundle makes a server send so much on one connection.
const DAMAGE_AT: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Pass,
    Cut,
    /// Flips a bit in each large download.
    Corrupt,
}

struct State {
    flow: Flow,
    open: Vec<TcpStream>,
}

pub struct Relay {
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Relay {
    /// Port 0 is any.
    pub fn start(port: u16, to: String) -> Relay {
        let listener = TcpListener::bind((NODE_IP, port)).unwrap();
        let state = Arc::new(Mutex::new(State { flow: Flow::Pass, open: Vec::new() }));
        let relay = Relay { address: listener.local_addr().unwrap(), state };
        let state = Arc::downgrade(&relay.state);
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| state.strong_count() > 0) {
                let (state, to) = (state.clone(), to.clone());
                thread::spawn(move || join(&client, &to, &state));
            }
        });
        relay
    }

    /// Also ends every connection.
    pub fn set(&self, flow: Flow) {
        let mut state = self.state.lock().unwrap();
        state.flow = flow;
        state.open.drain(..).for_each(|client| drop(client.shutdown(Shutdown::Both)));
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.set(Flow::Cut);
    }
}

fn join(client: &TcpStream, to: &str, state: &Weak<Mutex<State>>) -> io::Result<()> {
    let flow = state.upgrade().map_or(Flow::Cut, |state| {
        let mut state = state.lock().unwrap();
        state.open.extend(client.try_clone());
        state.flow
    });
    let server = if flow == Flow::Cut { None } else { TcpStream::connect(to).ok() };
    let Some(server) = server else { return client.shutdown(Shutdown::Both) };
    thread::scope(|scope| {
        scope.spawn(|| pump(client, &server, None));
        pump(&server, client, (flow == Flow::Corrupt).then_some(DAMAGE_AT))
    })
}

fn pump(mut from: &TcpStream, mut to: &TcpStream, damage_at: Option<usize>) -> io::Result<()> {
    let (mut buffer, mut passed) = ([0; 16 << 10], 0);
    to.set_nodelay(true).ok();
    while let Ok(count @ 1..) = from.read(&mut buffer) {
        if let Some(at) = damage_at.filter(|at| (passed..passed + count).contains(at)) {
            buffer[at - passed] ^= 1;
        }
        passed += count;
        if to.write_all(&buffer[..count]).is_err() {
            break;
        }
    }
    to.shutdown(Shutdown::Both)
}
