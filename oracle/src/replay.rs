//! Runs blocking code on a device that cannot block, such as a browser's.
//!
//! The code runs on a mock backend, which records its commands and answers its downloads with zeros. The device then
//! runs those commands, and the code runs again with the device's answers. Once the device confirms the answers that
//! the code was given, the code's result is valid. Each round settles at least one more download.

use bitray_core::kernel::{Kernel, PARAMETER_WORDS, Parameters};
use bitray_core::lanes::{Host, State, Uint};
use bitray_core::layout::{Buffer, Quad};
use bitray_engine::backend::{Backend, Content, Queue};
use bitray_engine::{Device, DeviceInfo, Error};
use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Far more rounds than any case needs on a deterministic device.
const MAX_ROUNDS: usize = 32;

/// What `program` returns on `backend`, whose library it overwrites. `program` must be deterministic.
pub async fn run<T>(
    backend: &mut dyn Backend,
    program: impl Fn(&Device) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut assumed = Answers::new();
    for _ in 0..MAX_ROUNDS {
        let transcript =
            Arc::new(Mutex::new(Transcript { steps: Vec::new(), queues: 0, answers: assumed.clone() }));
        let result =
            program(&Device::new_inexact(StandIn { info: backend.info(), transcript: transcript.clone() }));
        let steps = std::mem::take(&mut lock(&transcript).steps);
        let actual = perform(backend, &steps).await?;
        if actual == assumed {
            return result;
        }
        assumed = actual;
    }
    Err(Error::Driver {
        backend: backend.info().backend,
        message: "the same commands gave different results".into(),
    })
}

/// The downloads of each buffer of each queue, in order.
type Answers = HashMap<(usize, Buffer), VecDeque<Vec<u32>>>;

enum Step {
    Store(u32, Vec<Quad>, Content),
    Open,
    /// A command for the queue of this number.
    Give(usize, Command),
}

enum Command {
    Reserve(Buffer, usize),
    Write(Buffer, usize, Vec<u32>),
    Copy(Buffer, Range<usize>, usize),
    Launch(Box<(Kernel, [u32; PARAMETER_WORDS])>),
    Download(Buffer, usize),
}

async fn perform(backend: &dyn Backend, steps: &[Step]) -> Result<Answers, Error> {
    let (mut queues, mut answers) = (Vec::new(), Answers::new());
    for step in steps {
        match step {
            Step::Store(address, quads, content) => backend.store(*address, quads, *content)?,
            Step::Open => queues.push(backend.queue()?),
            Step::Give(number, command) => {
                let queue = &mut *queues[*number];
                give(queue, command).await?;
                if let Command::Download(buffer, words) = *command {
                    let answer = queue.downloaded(buffer)[..words].to_vec();
                    answers.entry((*number, buffer)).or_default().push_back(answer);
                }
            }
        }
    }
    Ok(answers)
}

async fn give(queue: &mut dyn Queue, command: &Command) -> Result<(), Error> {
    match *command {
        Command::Reserve(buffer, words) => queue.reserve(buffer, words),
        Command::Write(buffer, offset, ref words) => queue.write(buffer, offset, words),
        Command::Copy(buffer, ref source, target) => queue.copy_within(buffer, source.clone(), target),
        Command::Launch(ref launch) => queue.launch(launch.0, &Parameters::from_words(&launch.1.map(Uint))),
        Command::Download(buffer, words) => queue.download_async(&[(buffer, words)]).await,
    }
}

struct Transcript {
    steps: Vec<Step>,
    queues: usize,
    answers: Answers,
}

fn lock(transcript: &Mutex<Transcript>) -> MutexGuard<'_, Transcript> {
    transcript.lock().unwrap_or_else(PoisonError::into_inner)
}

struct StandIn {
    info: DeviceInfo,
    transcript: Arc<Mutex<Transcript>>,
}

impl Backend for StandIn {
    fn info(&self) -> DeviceInfo {
        self.info.clone()
    }

    fn store(&self, address: u32, quads: &[Quad], content: Content) -> Result<(), Error> {
        lock(&self.transcript).steps.push(Step::Store(address, quads.to_vec(), content));
        Ok(())
    }

    fn queue(&self) -> Result<Box<dyn Queue>, Error> {
        let transcript = &mut *lock(&self.transcript);
        transcript.steps.push(Step::Open);
        transcript.queues += 1;
        Ok(Box::new(StandInQueue {
            number: transcript.queues - 1,
            transcript: self.transcript.clone(),
            copies: HashMap::new(),
        }))
    }
}

struct StandInQueue {
    number: usize,
    transcript: Arc<Mutex<Transcript>>,
    copies: HashMap<Buffer, Vec<u32>>,
}

impl StandInQueue {
    fn note(&self, command: Command) -> Result<(), Error> {
        lock(&self.transcript).steps.push(Step::Give(self.number, command));
        Ok(())
    }
}

impl Queue for StandInQueue {
    fn reserve(&mut self, buffer: Buffer, words: usize) -> Result<(), Error> {
        self.note(Command::Reserve(buffer, words))
    }

    fn write(&mut self, buffer: Buffer, offset: usize, words: &[u32]) -> Result<(), Error> {
        self.note(Command::Write(buffer, offset, words.to_vec()))
    }

    fn copy_within(&mut self, buffer: Buffer, source: Range<usize>, target: usize) -> Result<(), Error> {
        self.note(Command::Copy(buffer, source, target))
    }

    #[expect(unsafe_code, reason = "the trait declares it so")]
    unsafe fn import(&mut self, _: Buffer, _: Range<usize>, _: u64) -> Result<(), Error> {
        Err(Error::Unsupported("a replay cannot read device memory"))
    }

    fn launch(&mut self, kernel: Kernel, parameters: &Parameters<Host>) -> Result<(), Error> {
        self.note(Command::Launch(Box::new((kernel, parameters.words()))))
    }

    fn sync(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn download(&mut self, buffer: Buffer, words: usize) -> Result<(), Error> {
        let answer =
            lock(&self.transcript).answers.get_mut(&(self.number, buffer)).and_then(VecDeque::pop_front);
        self.copies
            .insert(buffer, answer.filter(|answer| answer.len() == words).unwrap_or_else(|| vec![0; words]));
        self.note(Command::Download(buffer, words))
    }

    fn downloaded(&self, buffer: Buffer) -> &[u32] {
        self.copies.get(&buffer).map_or(&[], Vec::as_slice)
    }

    fn address(&self, _: Buffer) -> Option<u64> {
        None
    }
}
