function hot_spot(rounds) {
  let x = 1;
  for (let i = 0; i < rounds; i++) x = (Math.imul(x, 1664525) + i) | 0;
  return x;
}

let total = 0;
for (let i = 0; i < 3000; i++) total += hot_spot(100000);
console.log(total !== 0 ? "ok" : "wrong");
