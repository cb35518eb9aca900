mod counter {
    #[inline(always)]
    pub fn step(value: u64) -> u64 {
        unsafe { std::ptr::read_volatile(&value) * 31 + 7 }
    }

    #[inline(never)]
    pub fn run(times: u64) -> u64 {
        (0..times).fold(0, |sum, i| sum ^ step(i))
    }
}

fn main() {
    println!("{}", counter::run(std::env::args().count() as u64));
}
