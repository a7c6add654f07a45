// Opens all of a page, loads its pictures and videos, and says what it then shows.
(async () => {
  if (document.readyState !== "complete") await new Promise(done => addEventListener("load", done));
  const all = selector => [...document.querySelectorAll(selector)];
  all("details").forEach(details => details.open = true);
  const pictures = await Promise.all(all("img").map(img => {
    img.loading = "eager";
    return img.decode().then(() => img.naturalWidth, () => 0);
  }));
  const videos = await Promise.all(all("video").map(video => {
    video.muted = true;
    return video.play().then(() => video.videoWidth, () => 0);
  }));
  // A mark's centre, in percent of its picture.
  const marks = all("circle:first-of-type").map(circle => {
    const mark = circle.getBoundingClientRect(), img = circle.closest("svg").previousElementSibling.getBoundingClientRect();
    return [(mark.x + mark.width / 2 - img.x) / img.width, (mark.y + mark.height / 2 - img.y) / img.height].map(part => Math.round(100 * part));
  });
  document.body.setAttribute("onclick", "window.ran = true");
  document.body.click();
  return {
    pictures, videos, marks,
    text: document.body.innerText,
    scripts: document.scripts.length,
    styled: getComputedStyle(document.body).display === "flex",
    overflows: document.documentElement.scrollWidth > document.documentElement.clientWidth,
    runsCode: window.ran === true,
  };
})()
