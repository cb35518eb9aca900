#[inline(never)]
fn hot_spot(rounds: u64) -> u64 {
    (0..rounds).fold(1, |x: u64, i| (x ^ i).wrapping_mul(6364136223846793005))
}

fn main() {
    let rounds = 150_000_000 * std::env::args().count() as u64;
    let other = std::thread::spawn(move || hot_spot(rounds));
    assert_eq!(hot_spot(rounds), other.join().unwrap());
    println!("ok");
}
