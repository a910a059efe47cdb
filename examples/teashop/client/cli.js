import { menuOf } from "./src/menu.js";

const response = await fetch(`${process.env.TEASHOP_URL ?? "http://127.0.0.1:3000"}/teas`);
console.log(menuOf(await response.json()));
