// Names and numbers as people read them.

const plain = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact" });
const measure = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

export const number = plain.format;

export const count = (amount, noun, style = plain) =>
  `${style.format(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export const fileName = (name) => name.slice(name.lastIndexOf("/") + 1);

export const folderOf = (name) => name.slice(0, Math.max(name.lastIndexOf("/"), 0));

export const extension = (name) => name.slice(name.lastIndexOf(".")).toLowerCase();

export const size = (extents) => extents.map(measure.format).join(" × ");

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function summary({ name, photos, triangles }) {
  const amount = photos.length ? count(photos.length, "photo") : count(triangles, "triangle", compact);
  return [amount, folderOf(name)].filter(Boolean).join(" · ");
}
